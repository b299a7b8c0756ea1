"""Small Geometry Nodes modifiers, as users build them."""

import bpy


def modify(obj, build):
    """`build(tree, geometry)` returns the socket that becomes the modifier's result."""
    tree = bpy.data.node_groups.new("Nodes", "GeometryNodeTree")
    for side in ("INPUT", "OUTPUT"):
        tree.interface.new_socket("Geometry", in_out=side, socket_type="NodeSocketGeometry")
    result = build(tree, tree.nodes.new("NodeGroupInput").outputs[0])
    tree.links.new(result, tree.nodes.new("NodeGroupOutput").inputs[0])
    modifier = obj.modifiers.new("Nodes", "NODES")
    modifier.node_group = tree
    return modifier


def node(tree, kind, **inputs):
    made = tree.nodes.new(kind)
    for name, value in inputs.items():
        socket = made.inputs[name.replace("_", " ")]
        if isinstance(value, bpy.types.NodeSocket):
            tree.links.new(value, socket)
        else:
            socket.default_value = value
    return made


def shift(obj, offset=None):
    """Moves the points by `offset`, or else by the frame number along each axis."""

    def build(tree, geometry):
        by = offset or node(tree, "GeometryNodeInputSceneTime").outputs["Frame"]
        return node(tree, "GeometryNodeSetPosition", Geometry=geometry, Offset=by).outputs[0]

    return modify(obj, build)


def scatter(scan, as_instance):
    """A new plane, with an instance of the scan on each of its four corners."""

    def build(tree, geometry):
        info = node(tree, "GeometryNodeObjectInfo", Object=scan, As_Instance=as_instance)
        source = info.outputs["Geometry"]
        return node(tree, "GeometryNodeInstanceOnPoints", Points=geometry, Instance=source).outputs[
            0
        ]

    bpy.ops.mesh.primitive_plane_add()
    modify(bpy.context.active_object, build)
    return bpy.context.active_object


def realize(obj):
    modify(obj, lambda tree, x: node(tree, "GeometryNodeRealizeInstances", Geometry=x).outputs[0])
    return obj


def instance_collection(scan):
    """Moves the scan to a collection outside the scene, and returns an empty that instances it."""
    collection = bpy.data.collections.new("Scans")
    scan.users_collection[0].objects.unlink(scan)
    collection.objects.link(scan)
    bpy.ops.object.collection_instance_add(collection=collection.name)
    return bpy.context.active_object
