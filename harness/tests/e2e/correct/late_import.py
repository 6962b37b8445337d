"""Imports an extension module inside its step."""


def step(ctx):
    import binascii

    ctx.output("checksum", binascii.crc32(b"weights"))
