// Formats control points as SVG path data.

const COMMANDS = { 2: "L", 3: "Q", 4: "C" };
const cache = new WeakMap();

/** Returns the path of a stroke's curves, which have degree 1 to 3. */
export function formatCurves(curves) {
  if (!cache.has(curves)) {
    const commands = curves.map((curve) => COMMANDS[curve.length] + curve.slice(1).join(" "));
    cache.set(curves, `M${curves[0][0]}${commands.join("")}`);
  }
  return cache.get(curves);
}

/** Ends with a line of length 0, so that a single point is rendered as a dot. */
export const formatPolyline = (points) => (points.length ? `M${points.join("L")}h0` : "");

export const formatDots = (points) => points.map((point) => formatPolyline([point])).join("");
