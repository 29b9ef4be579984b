import { fill, h, svg } from "./dom.js";
import { windowMillis } from "./monitor.js";

const width = 600;
const height = 100;

/** Returns the first of 1, 2, 5, 10, 20 and so on that is not below value. */
function roundUp(value) {
  const power = 10 ** Math.floor(Math.log10(value));
  return [1, 2, 5, 10].map((step) => step * power).find((top) => top >= value);
}

/** A chart of one member of the samples. Its scale reaches at least `least`, so that noise looks small. */
export function chart({ title, member, format, least }) {
  const area = svg("path", { class: "area" });
  const line = svg("path", { class: "line" });
  const cursor = svg("path", { class: "cursor" });
  const plot = svg("svg", { viewBox: `0 0 ${width} ${height}`, preserveAspectRatio: "none", "aria-hidden": "true" });
  plot.append(svg("path", { class: "grid", d: `M0 0H${width}M0 ${height / 2}H${width}M0 ${height}H${width}` }), area, line, cursor);
  const reading = h("strong");
  const scale = h("span");
  let points = [];
  let pointer;

  function showReading() {
    const distance = (point) => Math.abs(point.x - (pointer ?? width));
    const nearest = points.toSorted((a, b) => distance(a) - distance(b))[0];
    fill(reading, nearest ? format(nearest.value) : "–");
    cursor.setAttribute("d", nearest && pointer !== undefined ? `M${nearest.x} 0V${height}` : "");
  }
  plot.addEventListener("pointermove", (event) => {
    const box = plot.getBoundingClientRect();
    pointer = ((event.clientX - box.left) / box.width) * width;
    showReading();
  });
  plot.addEventListener("pointerleave", () => {
    pointer = undefined;
    showReading();
  });

  return {
    element: h(`figure.chart.${member}`, null,
      h("figcaption", null, h("span", null, title), reading),
      plot,
      h("div.axis", null, h("span", null, "last minute"), scale)),
    update(samples) {
      const known = samples.filter((sample) => sample[member] !== undefined);
      const top = roundUp(Math.max(least, ...known.map((sample) => sample[member])));
      const now = performance.now();
      points = known.map(({ time, [member]: value }) => ({ value, x: width * (1 - (now - time) / windowMillis), y: height * (1 - value / top) }));
      const path = points.map(({ x, y }, i) => `${i ? "L" : "M"}${x.toFixed(1)} ${y.toFixed(1)}`).join("");
      line.setAttribute("d", path);
      area.setAttribute("d", path && `${path}V${height}H${points[0].x.toFixed(1)}Z`);
      fill(scale, `0 to ${format(top)}`);
      showReading();
    },
  };
}
