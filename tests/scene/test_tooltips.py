"""Every operator, menu, property and choice tells what it is for."""

import bpy
import pytest

from splat_addon.scene.editing import select_only
from splat_addon.ui import tools

AT_LEAST = {"operators": 30, "menus": 2, "properties": 130, "choices": 70}
"""So that a search that misses a whole family fails."""


def registered(base):
    for cls in base.__subclasses__():
        if cls.__module__.startswith("splat_addon") and cls.is_registered:
            yield cls
        yield from registered(cls)


def operator_type(name):
    group, name = name.split(".")
    return getattr(getattr(bpy.ops, group), name).get_rna_type()


def is_group(prop):
    """Those are never drawn themselves."""
    kinds = ("POINTER", "COLLECTION")
    return prop.type in kinds and not isinstance(prop.fixed_type, bpy.types.ID)


def controls():
    structs = [operator_type(cls.bl_idname) for cls in registered(bpy.types.Operator)]
    structs += [cls.bl_rna for cls in registered(bpy.types.PropertyGroup)]
    for struct in structs:
        for each in struct.properties:
            is_own = each.is_runtime and not each.is_hidden
            if is_own and not is_group(each):
                yield f"{struct.identifier}.{each.identifier}", each


def tooltips(kind):
    if kind == "operators":
        types = (operator_type(cls.bl_idname) for cls in registered(bpy.types.Operator))
        return {each.identifier: (each.name, each.description) for each in types}
    if kind == "menus":
        return {cls.__name__: (cls.bl_label, cls.__doc__) for cls in registered(bpy.types.Menu)}
    if kind == "properties":
        return {path: (each.name, each.description) for path, each in controls()}
    return {
        f"{path}.{item.identifier}": (item.name, item.description)
        for path, each in controls()
        if each.type == "ENUM"
        for item in each.enum_items
    }


@pytest.mark.parametrize("kind", AT_LEAST)
def test_all_have_a_label_and_a_tooltip(kind):
    found = tooltips(kind)
    assert len(found) >= AT_LEAST[kind]
    assert not [
        path
        for path, (label, text) in found.items()
        # Blender adds the full stop, and puts brackets round its stand-in for a missing tooltip.
        if not text or text == label or text[0] == "(" or text[-1] == "."
    ]


def test_every_tool_is_an_operator_with_its_properties_and_icon():
    icons = bpy.types.UILayout.bl_rna.functions["operator"].parameters["icon"].enum_items
    rows = [row for rows in tools.SECTIONS.values() for row in rows]
    for row in (*rows, tools.SELECTING, tools.EDITING, tools.IN_MENU_ONLY):
        for tool in row:
            assert tool.icon in icons
            assert set(tool.properties) <= set(operator_type(tool.operator).properties.keys())


def test_the_align_panel_says_which_scan_stays(add):
    hall, kitchen, porch = (add(name=name) for name in ("Hall", "Kitchen", "Porch"))
    select_only(bpy.context, [hall])
    assert tools.roles(bpy.context).startswith("Select")
    select_only(bpy.context, [kitchen, hall])
    assert tools.roles(bpy.context) == "Fits “Kitchen” to “Hall”"
    select_only(bpy.context, [hall, porch, kitchen])
    assert tools.roles(bpy.context) == "Fits 2 scans to “Kitchen”"
