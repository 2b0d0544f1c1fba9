from keras import backend as K


def double(x):
    return 2 * x


def softplus(x):
    return K.softplus(x)


def total(x, weight):
    return K.sum(weight * (double(x) + softplus(x)))
