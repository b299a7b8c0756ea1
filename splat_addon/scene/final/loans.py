"""Settings of the user's that are changed for the length of one render.

Their own values are noted in the scene, so that a file saved in mid-render gets them back too.
"""

from typing import Any

LOANS = "splats_loans"


def lend(scene: Any, struct: Any, name: str, value: object) -> None:
    """Sets a property of any struct, until `repay(scene)`."""
    own = getattr(struct, name)
    if own == value:
        return
    owner = struct.id_data
    if LOANS not in scene:
        scene[LOANS] = {}
    loans = scene[LOANS]
    loans[str(len(loans))] = {
        "owner": None if owner == scene else owner,
        "path": "" if struct == owner else struct.path_from_id(),
        "name": name,
        "value": own,
    }
    setattr(struct, name, value)


def repay(scene: Any) -> None:
    if LOANS not in scene:
        return
    for loan in reversed(list(scene[LOANS].values())):
        owner = loan["owner"] or scene
        try:
            struct = owner.path_resolve(loan["path"]) if loan["path"] else owner
        except ValueError:  # deleted since
            continue
        setattr(struct, loan["name"], loan["value"])
    del scene[LOANS]
