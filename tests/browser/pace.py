"""A shorter wait than `Visitor.settle`, for long rounds in which each run is known to have begun."""

IDLE = """(state) => {
    const idle = document.querySelector('[data-test-script-state="notRunning"]')
        && !document.querySelector('[data-stale="true"], [data-testid="stSkeleton"]');
    state.since = idle ? state.since ?? performance.now() : undefined;
    return idle && performance.now() - state.since > state.quiet;
}"""


def settle_briefly(user, milliseconds):
    user.page.wait_for_function(IDLE, arg={"quiet": milliseconds}, timeout=180_000)
    assert not user.page.get_by_test_id("stException").count()
