"""The failures that a user can cause or cure. Any other exception is a bug."""


class SplatError(Exception):
    """Its message is one line that names the cause, fit to show to the user as it is."""


class SplatFileError(SplatError):
    """A file cannot be read or written."""


class DeviceError(SplatError):
    """There is no usable GPU."""


class ShaderError(DeviceError):
    """The driver refuses a shader or runs it wrongly. Another way of drawing may still work."""

    def __init__(self, message: str, log: str = "") -> None:
        super().__init__(message)
        self.log = log
        """What the compiler said."""


class ModifierError(SplatError):
    """A generator or a modifier does not compile, or is given a value that it cannot take."""


class CapacityError(DeviceError):
    """A scene or a picture is larger than the GPU can hold."""


class PoorFitError(SplatError):
    """Two scans do not match well enough to be aligned or blended."""
