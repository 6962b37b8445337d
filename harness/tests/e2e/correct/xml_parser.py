"""Parses XML, with the parser calling back into Python."""

from xml.parsers import expat


def step(ctx):
    names = []
    parser = expat.ParserCreate()
    parser.StartElementHandler = lambda name, _: names.append(name)
    parser.Parse("<net><conv size='3'/><relu/></net>", True)
    ctx.output("names", " ".join(names))
