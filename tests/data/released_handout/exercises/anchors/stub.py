import numpy as np


def wh_iou(sizes, anchors):
    """The IoU of every box with every anchor, when their centres coincide.

    Args:
        sizes: A float array (n, 2). The boxes' widths and heights, all above 0.
        anchors: A float array (k, 2), likewise and in the same unit.

    Returns:
        An array (n, k).
    """
    #********* Begin *********#

    #********* End *********#
    return np.asarray(iou)


def average_iou(sizes, anchors):
    """How well the anchors fit: the mean, over the boxes, of each one's IoU with its best anchor.

    Args:
        sizes: A float array (n, 2). As in `wh_iou`.
        anchors: A float array (k, 2). As in `wh_iou`.

    Returns:
        One number, from 0 to 1.
    """
    #********* Begin *********#

    #********* End *********#
    return average


def kmeans(sizes, k):
    """Find k anchors by k-means, with 1 - IoU as the distance.

    Start as you like, for example from k different boxes. Move each anchor to the mean, or to the
    median, of the boxes that are nearest to it; one without boxes may stay where it is. Repeat
    until no box changes its anchor.

    Args:
        sizes: A float array (n, 2). Widths and heights in pixels, all different.
        k: The number of anchors, a Python int that is far below n.

    Returns:
        An array (k, 2) of widths and heights, in any order and not rounded.
    """
    #********* Begin *********#

    #********* End *********#
    return np.asarray(anchors)


def split_anchors(anchors):
    """Deal nine anchors to the three output layers, by area.

    Args:
        anchors: A float array (9, 2). Widths and heights in any order, with different areas.

    Returns:
        An array (3, 3, 2). Layer 0 has the three largest anchors and layer 2 the three smallest.
        Within a layer, the smallest comes first.
    """
    #********* Begin *********#

    #********* End *********#
    return np.asarray(layers)
