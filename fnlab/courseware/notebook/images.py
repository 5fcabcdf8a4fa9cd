"""Converting images to formats and sizes that a browser can display safely."""

import io
from base64 import b64decode, b64encode
from collections.abc import Mapping

from PIL import Image, ImageOps

SVG = "image/svg+xml"
# In order of preference.
IMAGE_MIME_TYPES = ("image/png", "image/jpeg", "image/webp", "image/gif", "image/bmp", SVG)
MAX_RASTER_LENGTH = 500_000  # base64 characters
MAX_SVG_LENGTH = 5_000_000  # characters; larger because an SVG cannot be downscaled
MAX_PIXELS = 80_000_000
MAX_SIDE_LENGTH = 1600  # pixels, after downscaling


def find_image(mime_bundle: object) -> tuple[str, str] | None:
    """Return the MIME type and content of the image in an output's or attachment's bundle."""
    if not isinstance(mime_bundle, Mapping):
        return None
    for mime_type in IMAGE_MIME_TYPES:
        match mime_bundle.get(mime_type):
            case bytes(content):
                return mime_type, b64encode(content).decode()
            case str(content):
                return mime_type, content
            case list(lines):
                return mime_type, "".join(map(str, lines))
    return None


def downscale_image(mime_type: str, content: str) -> tuple[str, str]:
    """Return the MIME type and content of a PNG, JPEG or SVG within the size limits.

    Raise ValueError if there is none. Its message is stored in reconstructed cells, whose hashes
    decide whether a manual grade is stale, so the wording must not change.
    """
    if mime_type == SVG:
        if len(content) > MAX_SVG_LENGTH:
            raise ValueError(f"it is an SVG of over {MAX_SVG_LENGTH // 10**6} MB")
        return mime_type, content.encode(errors="replace").decode()
    try:
        image_bytes = b64decode(content)
        image = Image.open(io.BytesIO(image_bytes), formats=["PNG", "JPEG", "WEBP", "GIF", "BMP"])
        if image.width * image.height > MAX_PIXELS:
            raise Image.DecompressionBombError
        if image.format in ("PNG", "JPEG") and len(image_bytes) * 4 / 3 <= MAX_RASTER_LENGTH:
            return Image.MIME[image.format], b64encode(image_bytes).decode()
        return _encode_within_limit(image)
    except Image.DecompressionBombError:
        raise ValueError(f"it has over {MAX_PIXELS // 10**6} million pixels") from None
    except Exception:  # Pillow raises many exception types for a corrupt file
        raise ValueError("it is damaged, or of an unusual kind") from None


def _encode_within_limit(image: Image.Image) -> tuple[str, str]:
    """Shrink `image` until its PNG or JPEG encoding is at most MAX_RASTER_LENGTH long."""
    image = ImageOps.exif_transpose(image).convert("RGBA")
    image.thumbnail((MAX_SIDE_LENGTH, MAX_SIDE_LENGTH))
    background = Image.new("RGBA", image.size, "white")
    image = Image.alpha_composite(background, image).convert("RGB")
    while True:
        for image_format in ("PNG", "JPEG"):
            buffer = io.BytesIO()
            image.save(buffer, image_format, quality=85)
            content = b64encode(buffer.getvalue()).decode()
            if len(content) <= MAX_RASTER_LENGTH:
                return Image.MIME[image_format], content
        side_length = max(image.size) * 0.8
        image.thumbnail((side_length, side_length))
