// What a panel draws: HTML, tables, rows and plotly figures.

const USUAL_HEIGHT = 450;
// The buttons are named one by one, since plotly's own set has one that sends the figure to its cloud.
const CONFIG = { displaylogo: false, showTips: false, modeBarButtons: [["zoom2d", "pan2d", "resetScale2d"]] };

async function unpackPlotly(packed) {
  const script = new Response(new Blob([packed]).stream().pipeThrough(new DecompressionStream("gzip")));
  const address = URL.createObjectURL(new Blob([await script.arrayBuffer()], { type: "text/javascript" }));
  const others = window.Plotly;
  await import(address);
  URL.revokeObjectURL(address);
  const ours = window.Plotly;
  window.Plotly = others ?? ours;
  return ours;
}

// plotly puts its rules in the document, where they do not reach into a shadow root.
async function loadPlotly(packed, root) {
  const plotly = await (globalThis.priorrecPlotly ??= unpackPlotly(packed));
  const rules = [...document.getElementById("plotly.js-style-global").sheet.cssRules];
  root.prepend(element("style", {}, rules.map((rule) => rule.cssText).join("\n")));
  return plotly;
}

const saveButton = (format, title, onclick) => element("button", { type: "button", title, onclick }, format);

function blockList(parent, plotly) {
  return partList(parent, ({ kind }, at) => `${at}/${kind}`, ({ kind }) => BLOCKS[kind](plotly));
}

function htmlPart(afterChange = () => {}) {
  const node = box("wb-block");
  let shown;
  const update = (block) => {
    if (shown === block.html + block.csv) return;
    shown = block.html + block.csv;
    const opened = node.querySelector("details[open] summary")?.textContent;
    node.innerHTML = block.html;
    const summary = node.querySelector("summary");
    if (summary) summary.parentNode.open = summary.textContent === opened;
    afterChange(node, block);
  };
  return { node, update };
}

const BLOCKS = {
  html: () => htmlPart(),

  table: () =>
    htmlPart((node, { name, csv }) => {
      const save = saveButton("CSV", "Download this table", () => saveFile(`${name}.csv`, [csv]));
      node.querySelector(".wb-table").after(box("wb-saves", save));
    }),

  row(plotly) {
    const node = box("wb-row");
    const show = blockList(node, plotly);
    return { node, update: ({ blocks }) => show(blocks), remove: () => show([]) };
  },

  // Its size is always given in full. Left to itself, plotly measures a hidden tab as nothing and stays that way.
  figure(plotly) {
    const plot = element("div");
    let json, drawn;
    const save = (format) => async () => {
      const title = plot.querySelector(".gtitle")?.textContent ?? "";
      const filename = title.toLowerCase().match(/[\p{L}\p{N}]+/gu)?.join("-") ?? "figure";
      (await plotly).downloadImage(plot, { format, filename, scale: format === "png" ? 2 : 1 });
    };
    const saves = ["svg", "png"].map((format) => saveButton(format.toUpperCase(), "Download this figure", save(format)));
    const node = box("wb-figure", plot, box("wb-saves", ...saves));
    const draw = async () => {
      const { react } = await plotly;
      const width = node.clientWidth;
      if (!width || (drawn?.json === json && drawn.width === width)) return;
      drawn = { json, width };
      const { data, layout } = JSON.parse(json);
      const size = { width, height: layout.height ?? USUAL_HEIGHT };
      react(plot, data, { uirevision: json, ...layout, ...size }, CONFIG);
    };
    const sizes = new ResizeObserver(() => requestAnimationFrame(draw));
    sizes.observe(node);
    const update = (block) => {
      if (json === block.json) return;
      json = block.json;
      node.style.height = `${JSON.parse(json).layout.height ?? USUAL_HEIGHT}px`;
      draw();
    };
    const remove = async () => {
      sizes.disconnect();
      (await plotly).purge(plot);
    };
    return { node, update, remove };
  },
};
