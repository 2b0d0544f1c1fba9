from keras import backend as K


def double(x):
    """Twice x."""
    #********* Begin *********#

    #********* End *********#
    return result


def softplus(x):
    """log(1 + exp(x))."""
    #********* Begin *********#

    #********* End *********#
    return result


def total(x, weight):
    """The weighted sum of both."""
    #********* Begin *********#

    #********* End *********#
    return result
