"""A clock inside the page, so that the pauses between Playwright's checks are not counted."""

from priorrec_workbench.testing import Visitor

QUIET_MS = 700

# Notes the time of the last click, and of the last change to a panel, in the document or any shadow root.
WATCH = """
const inPanel = (node) => node && (node.classList?.contains("wb-card") || inPanel(node.parentNode ?? node.host));
const observer = new MutationObserver((records) => {
    if (records.some((record) => inPanel(record.target))) window.changedAt = performance.now();
});
const changes = {subtree: true, childList: true, characterData: true, attributeFilter: ["d", "href"]};
const watch = (root) => (observer.observe(root, changes), root);
watch(document);
const attach = Element.prototype.attachShadow;
Element.prototype.attachShadow = function (options) { return watch(attach.call(this, options)); };
addEventListener("pointerdown", () => { window.clickedAt = performance.now(); }, true);
"""


def settled_seconds(visitor: Visitor, since: str | float) -> float:
    """Wait for the panels to stop changing. `since` is a time on the page's clock, or an expression for one."""
    quiet = f"window.changedAt > {since} && performance.now() - window.changedAt > {QUIET_MS}"
    visitor.page.wait_for_function(quiet, polling=100, timeout=20_000)
    return visitor.page.evaluate(f"Math.round((window.changedAt - {since}) / 10) / 100")
