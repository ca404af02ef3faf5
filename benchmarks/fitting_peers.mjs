// Reads {method, tolerance, sketches} from standard input; writes {strokes, wall, cpu} in seconds.
import { readFileSync } from "node:fs";
import simplify from "@luncheon/simplify-svg-path";
import fitCurve from "fit-curve";

const { method, tolerance, sketches } = JSON.parse(readFileSync(0, "utf8"));
// Both libraries take the square of the distance.
const squared = tolerance ** 2;

function parsePath(path) {
  const curves = [];
  let pen;
  for (const [, command, text] of path.matchAll(/([Mclhv])([^Mclhv]*)/g)) {
    let values = text.split(/[ ,]/).map(Number);
    if (command === "M") {
      pen = values;
      continue;
    }
    if (command === "h") values = [values[0], 0];
    if (command === "v") values = [0, values[0]];
    const curve = [pen];
    for (let i = 0; i < values.length; i += 2) curve.push([pen[0] + values[i], pen[1] + values[i + 1]]);
    curves.push(curve);
    pen = curve.at(-1);
  }
  return curves;
}

const [fit, parse] = {
  "fit-curve": [(points) => fitCurve(points, squared), (curves) => curves],
  "paper.js": [(points) => simplify(points, { tolerance: squared }), parsePath],
}[method];
const run = (subset) => subset.flat().map((points) => (points.length > 1 ? fit(points) : null));

run(sketches.slice(0, 200)); // Lets the compiler warm up.
const [started, used] = [performance.now(), process.cpuUsage()];
const results = run(sketches);
const [wall, { user, system }] = [(performance.now() - started) / 1e3, process.cpuUsage(used)];
const strokes = sketches.flat().map((points, i) => (results[i] ? parse(results[i]) : [points]));
console.log(JSON.stringify({ strokes, wall, cpu: (user + system) / 1e6 }));
