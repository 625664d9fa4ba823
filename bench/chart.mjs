// Draws docs/performance.svg from the ratios in docs/performance.md, so that each figure is written once.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";

const docs = join(import.meta.dirname, "../docs");
const [LABELS, BARS, LINE, TOP] = [350, 380, 26, 34];

// A row of the first table reads `| Work | … | **8.1x** | 5x |`.
const rows = [...readFileSync(join(docs, "performance.md"), "utf8").matchAll(/^\| ([^|]+) \|.*\| \*\*([\d.]+)x\*\* \| ([\d.]+)x \|$/gm)];
const largest = Math.max(...rows.flatMap(([, , ratio, target]) => [Number(ratio), Number(target)]));
const x = (/** @type {number} */ ratio) => (LABELS + (BARS * Math.log(ratio)) / Math.log(largest)).toFixed(1);

const bars = rows.map(([, work, ratio, target], index) => {
  const y = TOP + index * LINE;
  const [end, mark] = [Number(x(Math.max(1, Number(ratio)))), Number(x(Number(target)))];
  return `<text x="${LABELS - 10}" y="${y + 13}" text-anchor="end">${work.replaceAll("`", "").replaceAll("&", "&amp;").replaceAll("<", "&lt;")}</text>
<rect x="${LABELS}" y="${y}" width="${(end - LABELS).toFixed(1)}" height="17" rx="2" fill="${Number(ratio) >= Number(target) ? "#2f855a" : "#c05621"}"/>
<path d="M${mark} ${y - 2}v21" stroke="#1a202c" stroke-width="2"/>
<text x="${Math.max(end, mark) + 7}" y="${y + 13}" font-weight="600">${ratio}x</text>`;
});
const [width, height] = [LABELS + BARS + 56, TOP + rows.length * LINE + 6];
writeFileSync(
  join(docs, "performance.svg"),
  `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}" viewBox="0 0 ${width} ${height}" font-family="system-ui, sans-serif" font-size="13" fill="#1a202c">
<rect width="100%" height="100%" fill="#fff"/>
<text x="${LABELS}" y="20" fill="#4a5568">Times better than the peer, on a log scale. The mark is the target.</text>
${bars.join("\n")}
</svg>
`,
);
