// Draws each .plot from the Plotly figure beside it, in the page's colours.
(() => {
  const plotlyUrl = document.currentScript.dataset.plotly;
  const CONFIG = { displayModeBar: false, showSendToCloud: false, responsive: true };
  const AXIS = {
    automargin: true, fixedrange: true, zeroline: false, gridcolor: "var(--line)",
    linecolor: "var(--line)",
  };
  const THEME = {
    paper_bgcolor: "rgba(0,0,0,0)",
    plot_bgcolor: "rgba(0,0,0,0)",
    font: { family: getComputedStyle(document.body).fontFamily, size: 11, color: "var(--muted)" },
    colorway: [1, 2, 3, 4, 5, 6, 7, 8].map((n) => `var(--series-${n})`),
    margin: { l: 8, r: 8, t: 12, b: 8 },
    xaxis: { ...AXIS, showgrid: false, showline: true, spikethickness: -1, spikedash: "solid",
      spikecolor: "var(--line-strong)" },
    yaxis: { ...AXIS, rangemode: "tozero", ticklabelstandoff: 6, nticks: 6 },
    legend: { orientation: "h", x: 0, y: 1.02, yanchor: "bottom", traceorder: "normal" },
    hovermode: "x unified",
    hoverlabel: { bgcolor: "var(--surface)", bordercolor: "var(--line)", namelength: -1,
      font: { color: "var(--text)", size: 12 } },
    dragmode: false,
    bargap: 0.25,
  };

  let loading;
  const loadPlotly = () => loading ??= new Promise((onload, onerror) => {
    document.head.append(
      Object.assign(document.createElement("script"), { src: plotlyUrl, onload, onerror }));
  });

  // Plotly knows nothing of CSS variables, so the browser works each one out.
  function themed(json, colours) {
    return JSON.parse(json, (key, value) => {
      if (typeof value !== "string" || !/^var\(--[\w-]+\)$/.test(value)) return value;
      if (!/color|^\d+$/.test(key)) return value;
      if (!colours.has(value)) {
        const probe = document.body.appendChild(document.createElement("i"));
        probe.style.color = value;
        colours.set(value, getComputedStyle(probe).color);
        probe.remove();
      }
      return colours.get(value);
    });
  }

  async function draw(selector) {
    const plots = document.querySelectorAll(selector);
    if (!plots.length) return;
    await loadPlotly();
    const colours = new Map();
    const template = { layout: themed(JSON.stringify(THEME), colours) };
    for (const plot of plots) {
      if (!plot.isConnected) continue;
      const { data, layout } = themed(plot.nextElementSibling.textContent, colours);
      await Plotly.react(plot, data, { ...layout, template }, CONFIG);
      plot.dataset.drawn = "";
      await new Promise((resume) => setTimeout(resume)); // lets the first charts show at once
    }
  }

  draw(".plot");
  document.addEventListener("htmx:afterSettle", () => draw(".plot:not([data-drawn])"));
  document.addEventListener("live:replaced", () => draw(".plot"));
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => draw(".plot"));
})();
