// Draws each `data-chart` figure in the page's theme. A colour written "--name" is that CSS
// variable, and "--name/0.2" the same at that opacity.
function themed(json) {
  const theme = getComputedStyle(document.documentElement);
  return JSON.parse(json, (key, value) => {
    const named = /color$/.test(key) && /^(--[\w-]+)(?:\/([\d.]+))?$/.exec(value);
    if (!named) return value;
    const hex = theme.getPropertyValue(named[1]).trim().replace(/^#(.)(.)(.)$/, "#$1$1$2$2$3$3");
    const channels = hex.match(/\w\w/g).map((pair) => parseInt(pair, 16));
    return `rgba(${channels.join()},${named[2] ?? 1})`;
  });
}

const axis = {
  gridcolor: "--line", linecolor: "--line", zeroline: false, automargin: true, fixedrange: true,
};
const template = JSON.stringify({
  layout: {
    paper_bgcolor: "--card/0",
    plot_bgcolor: "--card/0",
    font: { color: "--muted", size: 12, family: getComputedStyle(document.body).fontFamily },
    margin: { l: 8, r: 12, t: 8, b: 8 },
    xaxis: axis,
    yaxis: axis,
    legend: { orientation: "h", x: 0, y: 1, yanchor: "bottom" },
    hoverlabel: { bgcolor: "--card", bordercolor: "--edge", font: { color: "--ink" } },
  },
});

function draw() {
  for (const chart of document.querySelectorAll("[data-chart]")) {
    const { data, layout } = themed(chart.dataset.chart);
    Plotly.react(chart, data, { ...layout, template: themed(template) }, {
      displayModeBar: false,
      responsive: true,
    });
  }
}
draw();
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", draw);
