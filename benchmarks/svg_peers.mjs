// Reads {method, tolerance, documents} from standard input; writes {documents, cpu} in seconds.
import { readFileSync } from "node:fs";
import paper from "paper";
import { optimize } from "svgo";

const { method, tolerance, documents } = JSON.parse(readFileSync(0, "utf8"));
paper.setup([1, 1]);

function simplifyPath(data) {
  const compound = new paper.CompoundPath({ pathData: data, insert: false });
  for (const path of compound.children) {
    // simplify() fits anchor points only, and takes the square of the distance.
    if (path.hasHandles()) path.flatten(tolerance / 10);
    path.simplify(tolerance ** 2);
  }
  return compound.getPathData(undefined, 1);
}

const simplify = {
  svgo: (text) => optimize(text, { multipass: true }).data,
  "svgo, precision 0": (text) => optimize(text, { multipass: true, floatPrecision: 0 }).data,
  "paper.js": (text) => text.replace(/ d="([^"]*)"/g, (_, data) => ` d="${simplifyPath(data)}"`),
}[method];

const start = process.cpuUsage();
const results = documents.map(simplify);
const { user, system } = process.cpuUsage(start);
console.log(JSON.stringify({ documents: results, cpu: (user + system) / 1e6 }));
