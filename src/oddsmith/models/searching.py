"""The source `provider`: a model's own web search, asked only which addresses it finds."""

from oddsmith.core.calls import Message, ModelChoice, Prompt, Reply
from oddsmith.core.errors import SourceFailed
from oddsmith.core.evidence import PROVIDER, Page

CURE = "Allow web search for this key at the provider, or use another source."
_MAX_TOKENS = 4_000
_REQUEST = (
    "Search the web once for the query below, with recent pages preferred. Then name the most "
    "useful pages in a line each, citing each one. Do not answer the query.\n\nQuery: {}"
)


def search_call(model: ModelChoice, query: str) -> tuple[ModelChoice, Prompt]:
    plain = {"max_tokens": _MAX_TOKENS, "thinks": False, "effort": None, "web": False}
    message = Message(role="user", text=_REQUEST.format(query))
    return model.model_copy(update=plain), Prompt(messages=(message,), web_search=True)


def hits_in(reply: Reply, limit: int) -> list[Page]:
    """Without text: nothing that the model says of a page is evidence."""
    if not (addresses := reply.reported_sources):  # a search's own error comes inside a reply
        raise SourceFailed(reply.error or f"its search gave no address. {CURE}")
    return [Page(url=url, text="", source=PROVIDER, is_snippet=True) for url in addresses[:limit]]
