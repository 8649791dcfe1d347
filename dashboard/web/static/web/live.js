// Keeps each [data-live] part of a page current, and applies a [data-filters] form as it is edited.
(() => {
  const EVERY_MS = 20_000;
  const AFTER_ACTION_MS = 5_000;
  const TYPING_MS = 200;
  // A refresh undoes a selection, but a forgotten one must not freeze the page.
  const SELECTING_MS = 60_000;
  const notice = document.getElementById("not-live");
  let timer, request;
  let refreshedAt = Date.now();

  function refreshIn(delay, asked = false) {
    clearTimeout(timer);
    request?.abort();
    timer = setTimeout(refresh, delay, asked);
  }

  async function refresh(asked) {
    const selecting = !getSelection().isCollapsed && Date.now() - refreshedAt < SELECTING_MS;
    if (!asked && (document.hidden || selecting)) return refreshIn(EVERY_MS);
    const own = (request = new AbortController());
    try {
      const signal = AbortSignal.any([own.signal, AbortSignal.timeout(EVERY_MS)]);
      const response = await fetch(location.href, { signal, redirect: "manual" });
      if (!response.ok) throw new Error(response.statusText);
      const page = new DOMParser().parseFromString(await response.text(), "text/html");
      for (const part of document.querySelectorAll("[data-live]")) {
        replace(part, page.getElementById(part.id));
      }
      document.dispatchEvent(new Event("live:replaced"));
      notice.hidden = true;
      refreshedAt = Date.now();
    } catch {
      if (own.signal.aborted) return;
      notice.hidden = false;
    }
    refreshIn(EVERY_MS);
  }

  function replace(part, fresh) {
    const { scrollX, scrollY } = window;
    const focused = part.contains(document.activeElement) && document.activeElement;
    const sideways = [...part.querySelectorAll(".table-wrap")].map((table) => table.scrollLeft);
    // A drawn chart is kept and redrawn in place, so that it does not blink.
    for (const plot of fresh.querySelectorAll(".plot")) {
      const drawn = document.getElementById(plot.id);
      if (!drawn) continue;
      drawn.setAttribute("aria-label", plot.getAttribute("aria-label"));
      delete drawn.dataset.drawn;
      plot.replaceWith(drawn);
    }
    part.replaceChildren(...fresh.childNodes);
    part.querySelectorAll(".table-wrap").forEach((table, i) => (table.scrollLeft = sideways[i]));
    if (focused) twinOf(focused, part)?.focus({ preventScroll: true });
    scrollTo(scrollX, scrollY);
  }

  function twinOf(old, part) {
    const key = (element) => element.id || element.getAttribute("href") || element.ariaLabel;
    return [...part.querySelectorAll(old.tagName)].find((each) => key(each) === key(old));
  }

  const filters = document.querySelector("[data-filters]");
  filters?.addEventListener("input", () => {
    const chosen = [...new FormData(filters)].filter(([, value]) => value);
    history.replaceState(null, "", `?${new URLSearchParams(chosen)}`);
    refreshIn(TYPING_MS, true);
  });
  document.addEventListener("visibilitychange", () => refreshIn(0));
  refreshIn(document.querySelector("main > [role=status]") ? AFTER_ACTION_MS : EVERY_MS);
})();
