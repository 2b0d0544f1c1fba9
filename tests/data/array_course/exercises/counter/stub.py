import numpy as np


def quantize(x):
    #********* Begin *********#

    #********* End *********#
    return result


# Keeps a running total.
class Counter:
    def __init__(self):
        self.total = 0.0

    def add(self, x):
        #********* Begin *********#

        #********* End *********#
        return None


# Why is the total too small?
explanation = ""
