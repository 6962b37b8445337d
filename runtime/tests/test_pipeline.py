"""The pipeline, and the attributes of its shared graphs."""

import numpy as np
import reference
from support import to_array, to_tensor


def square(height, width):
    edges = np.zeros((1, 1, height, width), np.float32)
    edges[..., 8:-8, 8:-8] = 1
    edges[..., 11:-11, 11:-11] = 0
    return edges


def render(pipeline, edges, **options):
    return to_array(pipeline(to_tensor(edges), **options))


def test_the_edges_can_be_recognised_in_the_image():
    edges = square(48, 64)
    image = render(reference.Pipeline(7), edges)
    assert image.shape == (1, 3, 48, 64)
    assert image.min() >= 0 and image.max() <= 1
    assert np.corrcoef(image.mean(axis=1).ravel(), edges.ravel())[0, 1] > 0.8


def test_the_image_depends_on_both_seeds_and_on_the_steps():
    edges = square(32, 32)
    runs = [(0, {}), (1, {}), (0, {"seed": 1}), (0, {"steps": 2}), (0, {})]
    images = [render(reference.Pipeline(seed), edges, **options).tobytes() for seed, options in runs]
    assert len(set(images)) == 4 and images[0] == images[-1]


def test_an_earlier_shape_changes_neither_image_nor_attributes():
    used, edges = reference.Pipeline(), square(48, 64)
    render(used, np.concatenate([square(32, 32)] * 2), steps=1)
    np.testing.assert_array_equal(render(used, edges), render(reference.Pipeline(), edges))
    assert used.attributes(edges.shape) == reference.Pipeline().attributes(edges.shape)


def test_the_decoders_scales_follow_the_shape():
    upsample = reference.Pipeline().attributes((1, 1, 96, 128))["decoder.upsample"]
    assert (upsample["output_size"], upsample["height_scale"], upsample["width_scale"]) == ((96, 128), 3, 4)


def test_each_attribute_has_a_type_that_names_it():
    operators = reference.Pipeline().attributes((1, 1, 64, 64))
    names = {type(value).__name__ for attributes in operators.values() for value in attributes.values()}
    builtin = {"int", "bool", "float", "complex", "str", "list"}
    assert names == builtin | {"int32", "float32", "dtype", "memory_format", "device", "shape", "stride"}
