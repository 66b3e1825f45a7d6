"""A sorting network, for users' scripts. The package does not import it."""


def get_partner_masks(size: int) -> list[int]:
    """A bitonic sort: at each step, elements `i` and `i ^ mask` are put in ascending order.

    An element whose partner would lie past the end stays where it is.
    """
    masks = []
    for bits in range(max(size - 1, 0).bit_length()):
        masks += [(2 << bits) - 1, *(1 << bit for bit in reversed(range(bits)))]
    return masks
