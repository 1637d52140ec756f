"""Rebuild assets/fonts from Debian's fonts-inter and fonts-wqy-microhei. Needs fonttools.

python scripts/make_fonts.py [ROOT]    (ROOT is where the packages are installed or unpacked; default /)
"""

import sys
from pathlib import Path

from fontTools.ttLib import TTFont

OUT = Path(__file__).parent.parent / "assets" / "fonts"
PRIVATE_USE = range(0xE000, 0xF900)


def adapt_inter(font: TTFont) -> None:
    """ImGui applies no OpenType features, so make digits of equal width the default.

    Inter also fills the private use area, which the icon font needs.
    """
    features = font["GSUB"].table.FeatureList.FeatureRecord
    lookups = font["GSUB"].table.LookupList.Lookup
    tabular = next(record.Feature for record in features if record.FeatureTag == "tnum")
    subtables = (table for index in tabular.LookupListIndex for table in lookups[index].SubTable)
    swaps = {old: new for table in subtables for old, new in table.mapping.items()}
    for table in font["cmap"].tables:
        table.cmap = {
            code: swaps.get(glyph, glyph) if chr(code) in "0123456789" else glyph
            for code, glyph in table.cmap.items()
            if code not in PRIVATE_USE
        }


def main(root: Path) -> None:
    fonts = root / "usr" / "share" / "fonts"
    for name in ("Inter-Regular.otf", "Inter-SemiBold.otf"):
        font = TTFont(fonts / "opentype" / "inter" / name)
        adapt_inter(font)
        font.save(OUT / name)
    TTFont(fonts / "truetype" / "wqy" / "wqy-microhei.ttc", fontNumber=0).save(OUT / "wqy-microhei.ttf")


if __name__ == "__main__":
    main(Path(sys.argv[1] if len(sys.argv) > 1 else "/"))
