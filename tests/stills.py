"""Small scenes under a camera that looks along +z, and their renders as arrays."""

import subprocess
import sys
import tempfile
from pathlib import Path

import bpy
import numpy as np
import reference
from PIL import Image

from splat_addon.bench.stage import add_camera
from splat_addon.cloud import SH_C0, Cloud
from splat_addon.render import Camera
from splat_addon.scene import storage
from splat_addon.scene.files.importing import add_scan
from splat_addon.scene.looks.baking import start_baking
from splat_addon.scene.looks.recipe import recipe_of

bpy.utils.expose_bundled_modules()
import OpenImageIO  # noqa: E402

SIZE = (96, 64)
CAMERA = Camera.look_at((0, 0, -4), (0, 0, 0), (0, -1, 0), 50, SIZE)
WORKBENCH, EEVEE, CYCLES = "BLENDER_WORKBENCH", "BLENDER_EEVEE", "CYCLES"
GREEN, RED = (0.1, 0.3, 0.1), (0.3, 0.02, 0.02)
MIDDLE = np.s_[28:36, 44:52]


def stage(scene, engine=WORKBENCH, world=(0, 0, 0)):
    """Flat shading, the Standard view transform, and Blender's twin of CAMERA."""
    render = scene.render
    render.engine, render.dither_intensity = engine, 0
    render.compositor_device = "CPU"  # a software driver takes seconds to compile each node group
    render.resolution_x, render.resolution_y = SIZE
    scene.view_settings.view_transform = "Standard"
    scene.display.shading.light = "FLAT"
    scene.eevee.taa_render_samples = 16
    scene.cycles.samples, scene.cycles.use_denoising = 64, False
    scene.cycles.use_adaptive_sampling = False
    scene.camera = add_camera(scene, CAMERA)
    scene.world = bpy.data.worlds.new("World")
    scene.world.color = world
    scene.world.node_tree.nodes["Background"].inputs["Color"].default_value = (*world, 1)
    return scene


def add_upright(cloud, name="Scan"):
    """A scan whose own axes are the world's."""
    scan = add_scan(bpy.context, cloud, name)
    scan.rotation_euler = (0, 0, 0)
    return scan


def shown_cloud(obj, matrix_world, depsgraph, owner=None):
    """An evaluated scan's or instance's splats as an export bakes them, in their own space."""
    return start_baking(storage.load(obj.data), recipe_of(obj, depsgraph, owner), matrix_world)()


def sheet(color, z=0.0, half=3.0, count=40, opacity=1.0):
    """A square of splats of one colour, which faces the camera."""
    x, y = np.meshgrid(*[np.linspace(-half, half, count)] * 2)
    n, step = x.size, 2 * half / (count - 1)
    return Cloud(
        positions=np.column_stack([x.ravel(), y.ravel(), np.full(n, z)]).astype("f4"),
        scales=np.tile(np.float32([step, step, 1e-4]), (n, 1)),
        rotations=np.tile(np.float32([1, 0, 0, 0]), (n, 1)),
        opacities=np.full(n, opacity, "f4"),
        sh=np.tile((np.float32(color) - 0.5) / SH_C0, (n, 1, 1)).astype("f4"),
    )


def add_card(color, location=(0, 0, 0), size=1.0, rotation=(0, 0, 0.3)):
    """A square mesh that glows in one linear colour in every engine."""
    bpy.ops.mesh.primitive_plane_add(size=size, location=location, rotation=rotation)
    material = bpy.data.materials.new("Card")
    material.diffuse_color = (*color, 1)
    inputs = material.node_tree.nodes["Principled BSDF"].inputs
    inputs["Base Color"].default_value = (0, 0, 0, 1)
    inputs["Specular IOR Level"].default_value = 0
    inputs["Emission Color"].default_value = (*color, 1)
    inputs["Emission Strength"].default_value = 1
    card = bpy.context.active_object
    card.data.materials.append(material)
    return card


def moments(weights):
    """The centre and the covariance of a spot, in pixels."""
    y, x = np.indices(weights.shape)
    points, weights = np.array([x.ravel(), y.ravel()]), weights.ravel().clip(0)
    return np.average(points, axis=1, weights=weights), np.cov(points, aweights=weights, ddof=0)


def twins(scene):
    """A small scan and a small mesh in the same place, under one parent."""
    scene.render.film_transparent = True
    parent = bpy.data.objects.new("Parent", None)
    scene.collection.objects.link(parent)
    scan, card = add_upright(sheet((1, 1, 1), half=0.06, count=9)), add_card((1, 1, 1), size=0.16)
    scan.parent = card.parent = parent
    parent.location = (0.3, -0.2, 0)
    return parent


def assign(scene, settings):
    for path, value in settings.items():
        owner, _, name = path.rpartition(".")
        setattr(scene.path_resolve(owner), name, value)


def key_change(owner, name, value):
    """An animation of two frames, in whose second the property has that value."""
    bpy.context.scene.frame_end = 2
    for frame, each in ((2, value), (1, getattr(owner, name))):
        setattr(owner, name, each)
        owner.keyframe_insert(name, frame=frame)


def shader_of(card):
    return card.active_material.node_tree.nodes["Principled BSDF"]


def shoot(scene=None, linear=False, **options):
    """F12, as RGBA with the top row first: as displayed, or else scene-linear."""
    scene = scene or bpy.context.scene
    settings = scene.render.image_settings
    settings.file_format, settings.color_mode = "OPEN_EXR" if linear else "PNG", "RGBA"
    with tempfile.TemporaryDirectory() as folder:
        scene.render.filepath = f"{folder}/still"
        bpy.ops.render.render(write_still=True, scene=scene.name, **options)
        (path,) = Path(folder).iterdir()
        return read(path)


def shoot_frames(scene, folder):
    scene.render.image_settings.file_format = "PNG"
    scene.render.filepath = f"{folder}/"
    bpy.ops.render.render(animation=True)
    return [read(path) for path in sorted(Path(folder).glob("*.png"))]


def shoot_meshes(scene, **options):
    """Blender's own render, with no scan in it."""
    scans = [obj for obj in scene.objects if obj.splats.enabled and not obj.hide_render]
    for scan in scans:
        scan.hide_render = True
    scene.splats.use_render = False
    picture = shoot(scene, **options)
    for scan in scans:
        scan.hide_render = False
    scene.splats.use_render = True
    return picture


def with_world(scene, color):
    scene.world.color = color
    scene.world.node_tree.nodes["Background"].inputs["Color"].default_value = (*color, 1)
    return scene


def as_if_the_scan_were_the_world(scene):
    """What an opaque green scan behind the meshes must look like."""
    return shoot_meshes(with_world(scene, decode(np.array(GREEN))))


def compositor(scene):
    if hasattr(scene, "compositor_effects"):
        return next((effect.node_group for effect in scene.compositor_effects), None)
    return scene.compositing_node_group


def own_compositor(scene):
    """A tree of the user's that inverts the picture."""
    tree = bpy.data.node_groups.new("Mine", "CompositorNodeTree")
    tree.interface.new_socket("Image", in_out="OUTPUT", socket_type="NodeSocketColor")
    kinds = "CompositorNodeRLayers", "CompositorNodeInvert", "NodeGroupOutput"
    layers, invert, output = map(tree.nodes.new, kinds)
    layers.scene = scene
    tree.links.new(layers.outputs["Image"], invert.inputs["Color"])
    tree.links.new(invert.outputs[0], output.inputs[0])
    if hasattr(scene, "compositor_effects"):
        scene.compositor_effects.new("Mine").node_group = tree
    else:
        scene.compositing_node_group = tree
    return tree


def run_blender(script, *arguments):
    """Starts a Python process that has Blender, and finds the add-on without enabling it."""
    command = [sys.executable, "-c", f"import bpy, sys\n{script}", *map(str, arguments)]
    return subprocess.Popen(command, cwd=Path(__file__).parent.parent)


def read(path):
    if path.suffix == ".exr":
        return OpenImageIO.ImageBuf(str(path)).get_pixels()
    return np.asarray(Image.open(path).convert("RGBA")) / 255


def read_channels(path):
    """Of a multilayer EXR, by name."""
    file, channels, part = OpenImageIO.ImageInput.open(str(path)), {}, 0
    while file.seek_subimage(part, 0):
        pixels = np.moveaxis(file.read_image("float"), -1, 0)
        channels |= dict(zip(file.spec().channelnames, pixels, strict=True))
        part += 1
    return channels


def expected(cloud, camera=CAMERA, matrix=None, limits=None):
    return reference.render([(cloud, np.eye(4) if matrix is None else matrix)], camera, limits)


def encode(light):
    light = np.maximum(light, 0)
    return np.where(light < 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)


def decode(color):
    color = np.maximum(color, 0)
    return np.where(color < 0.04045, color / 12.92, ((color + 0.055) / 1.055) ** 2.4)


def over(splats, backdrop):
    """Premultiplied splats over a displayed picture or colour."""
    return splats[..., :3] + (1 - splats[..., 3:]) * np.asarray(backdrop)[..., :3]
