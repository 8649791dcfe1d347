// Draws each .plot from the Plotly figure beside it, in the page's colours.
(() => {
  const plotlyUrl = document.currentScript.dataset.plotly;
  const CONFIG = { displayModeBar: false, showSendToCloud: false, responsive: true };
  const AXIS = {
    automargin: true, fixedrange: true, zeroline: false, gridcolor: "var(--line)",
    linecolor: "var(--line)", ticklabeloverflow: "allow",
  };
  const THEME = {
    paper_bgcolor: "rgba(0,0,0,0)",
    plot_bgcolor: "rgba(0,0,0,0)",
    font: { family: getComputedStyle(document.body).fontFamily, size: 11, color: "var(--muted)" },
    colorway: [1, 2, 3, 4, 5, 6, 7, 8].map((n) => `var(--series-${n})`),
    // Wide enough for most labels: a margin that has to grow makes Plotly draw twice.
    margin: { l: 62, r: 16, t: 14, b: 26 },
    xaxis: { ...AXIS, showgrid: false, showline: true, spikethickness: -1, spikedash: "solid",
      spikecolor: "var(--line-strong)" },
    yaxis: { ...AXIS, rangemode: "tozero", ticklabelstandoff: 6, nticks: 6 },
    hovermode: "x unified",
    hoverlabel: { bgcolor: "var(--surface)", bordercolor: "var(--line)", namelength: -1,
      font: { color: "var(--text)", size: 12 } },
    dragmode: false,
    bargap: 0.25,
  };

  let shown = new WeakMap();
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

  async function draw() {
    const plots = document.querySelectorAll(".plot");
    if (!plots.length) return;
    await loadPlotly();
    const colours = new Map();
    const template = { layout: themed(JSON.stringify(THEME), colours) };
    for (const plot of plots) {
      if (!plot.isConnected) continue;
      const json = plot.nextElementSibling.textContent;
      if (shown.get(plot) !== json) {
        const { data, layout } = themed(json, colours);
        await Plotly.react(plot, data, { ...layout, showlegend: false, template }, CONFIG);
        shown.set(plot, json);
        await new Promise((resume) => setTimeout(resume)); // lets the first charts show at once
      }
      plot.dataset.drawn = "";
    }
  }

  draw();
  document.addEventListener("htmx:afterSettle", draw);
  document.addEventListener("live:replaced", draw);
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => {
    shown = new WeakMap();
    draw();
  });
})();
