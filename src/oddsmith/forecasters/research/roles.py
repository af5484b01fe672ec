"""Who is on the team, and what each is told to attend to."""

#: In the order in which a panel is filled. Nobody takes the market's view: it is blind to that.
PANEL = {
    "base-rate": "Take the outside view. Count how often this has happened in comparable cases "
    "and periods, and move from that rate only for strong, specific evidence.",
    "inside-view": "Trace the mechanism. Work out which steps must occur, in what order and by "
    "when, and how far along each is.",
    "skeptic": "Doubt the obvious story. Look for stale, second-hand or interested sources, and "
    "for reasons why nothing will change.",
    "resolution-boundary": "Read the wording as its judge will. Find the edge cases, deadlines and "
    "definitions on which the outcome could turn although the facts are agreed.",
    "incentives-timing": "Ask who decides, what they gain by acting or waiting, and what the "
    "calendar allows.",
    "reference-class": "Build several different classes of similar cases, and weigh each by how "
    "well it fits.",
    "adversarial-tail": "Search for the surprise: unlikely routes to an extreme outcome in either "
    "direction. Give them their due weight, and no more.",
}
SURVEY = {
    "landscape": "Map the subject: who and what matters, how things stand, and what is coming.",
    "evidence": "Collect the strongest facts and figures, from sources nearest to their origin.",
    "skeptic": PANEL["skeptic"],
}
SUPERVISOR = (
    "The researchers disagree. Find out which fact or reading divides them, research that point, "
    "and give your own answer."
)
RESOLVER = (
    "The question has fallen due. Find out what happened, by its criteria. Do not forecast: if no "
    "source settles it, say so."
)
