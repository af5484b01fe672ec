"""The text of a PDF, page by page, and the title and dates in its metadata."""

import io
import logging
import re
from time import thread_time
from typing import TYPE_CHECKING

from oddsmith.core.errors import SourceFailed
from oddsmith.core.evidence import LONGEST_PAGE
from oddsmith.sources.web.article import Article

if TYPE_CHECKING:
    from pypdf import PdfReader

LARGEST_PDF = 20_000_000
MOST_PAGES = 300
#: Seconds of processor time. A thread cannot be cancelled, so it has to stop by itself.
LONGEST_READ = 10.0

_LONGEST_HEADING = 150
_DAMAGED = "the PDF is damaged. Look for another copy."
_DATE = re.compile(
    r"(?:D:)?(\d{4})(\d\d)(\d\d)(?:(\d\d)(\d\d)(\d\d)(?:(Z)|([+-]\d\d)'?(\d\d)?))?[\d']*"
)

# It logs each flaw that it works around, which would otherwise reach the terminal.
logging.getLogger("pypdf").setLevel(logging.CRITICAL)


def is_pdf(content: bytes) -> bool:
    return content[:1_024].lstrip().startswith(b"%PDF-")


def read_pdf(content: bytes) -> Article:
    """A long one is read from its start, and its text ends by saying where that stopped."""
    from pypdf import DocumentInformation, PdfReader
    from pypdf.errors import FileNotDecryptedError

    if len(content) > LARGEST_PDF:
        raise SourceFailed(f"the PDF is over the limit of {LARGEST_PDF // 10**6} MB. Try another.")
    try:
        document = PdfReader(io.BytesIO(content))  # it opens one that only forbids editing
        text, facts = _text(document), document.metadata or DocumentInformation()
        dates = [_iso(str(facts[key])) for key in ("/CreationDate", "/ModDate") if key in facts]
        # Few have a title of their own, and a citation needs a name.
        return Article(str(facts.title or text.splitlines()[1][:_LONGEST_HEADING]), text, dates)
    except SourceFailed:
        raise
    except FileNotDecryptedError:
        raise SourceFailed("the PDF is encrypted. Look for a copy with no password.") from None
    except Exception:  # a damaged file can raise any kind
        raise SourceFailed(_DAMAGED) from None


def _text(document: "PdfReader") -> str:
    deadline = thread_time() + LONGEST_READ

    def keep_time(*_: object) -> None:
        if thread_time() > deadline:
            raise TimeoutError

    parts, read, damaged, room = [], 0, 0, LONGEST_PAGE - 100  # the rest is for the last line
    for page in document.pages[:MOST_PAGES]:
        try:
            text = page.extract_text(visitor_operand_before=keep_time).strip()
        except TimeoutError:
            break
        except Exception:  # one bad page does not lose the rest
            text, damaged = "[damaged]", damaged + 1
        read += 1
        if text:
            parts.append(f"[page {read}]\n{text}"[:room])
            room -= len(parts[-1]) + 2
        if room <= 0 or thread_time() > deadline:
            break
    if len(parts) == damaged:
        if thread_time() > deadline:
            raise SourceFailed("the PDF takes too long to read. Look for an HTML version.")
        scan = "the PDF has no text; it may be a scan. Look for an HTML version."
        raise SourceFailed(_DAMAGED if damaged else scan)
    if room <= 0 or read < len(document.pages):
        parts.append(f"[cut at page {read} of {len(document.pages)}]")
    return "\n\n".join(parts)


def _iso(spelling: str) -> str:
    """`D:20250301090000+01'00'` in ISO 8601, or only its day if it has no zone."""
    if not (found := _DATE.fullmatch(spelling.strip())):
        return spelling
    year, month, day, hour, minute, second, utc, hours, minutes = found.groups()
    zone = utc or (hours and f"{hours}:{minutes or '00'}")
    return f"{year}-{month}-{day}" + (f"T{hour}:{minute}:{second}{zone}" if zone else "")
