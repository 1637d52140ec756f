"""The side that trains keep on each country's main lines. Its metros and trams may keep the other."""

_LEFT = """
Algeria, Argentina, Australia, Bangladesh, Belgium, Chile, China, Egypt, France, Hong Kong, India, Ireland,
Israel, Italy, Japan, Malaysia, Monaco, Morocco, New Zealand, Pakistan, Portugal, Singapore, Slovenia,
South Africa, South Korea, Sri Lanka, Sweden, Switzerland, Taiwan, Thailand, Tunisia, United Kingdom
"""
LEFT_HAND_COUNTRIES = frozenset(name.strip() for name in _LEFT.split(","))  # as the gazetteer names them
