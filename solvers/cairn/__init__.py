"""CAIRN: a reasoner and workers that share a fact-intent graph."""
