// Mouse, touch and keyboard on a map. Distances are in the canvas's own pixels.

const CLICK_SLACK = 4;
const KEY_STEP = 80;
const WHEEL_LINE = 30;

export const ZOOM_STEP = 1.8;

/** `map` has `pan(right, down)`, `zoom(factor, pixel)`, `fit()`, `inspect(pixel)` and `deselect()`. */
export function attachGestures(canvas, map) {
  const pointers = new Map();
  const pixelOf = (event) => [event.offsetX * devicePixelRatio, event.offsetY * devicePixelRatio];
  const distance = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);
  let travelled = 0;

  canvas.onpointerdown = (event) => {
    if (event.button !== 0) return;
    canvas.setPointerCapture(event.pointerId);
    pointers.set(event.pointerId, pixelOf(event));
    travelled = pointers.size === 1 ? 0 : Infinity;
  };
  canvas.onpointermove = (event) => {
    const [from, to] = [pointers.get(event.pointerId), pixelOf(event)];
    if (!from) return;
    const other = [...pointers.values()].find((pixel) => pixel !== from);
    pointers.set(event.pointerId, to);
    travelled += distance(from, to);
    if (other) map.zoom(distance(to, other) / distance(from, other) || 1, other);
    else map.pan(to[0] - from[0], to[1] - from[1]);
  };
  canvas.onpointerup = (event) => {
    if (pointers.delete(event.pointerId) && travelled <= CLICK_SLACK * devicePixelRatio) map.inspect(pixelOf(event));
  };
  canvas.onpointercancel = (event) => pointers.delete(event.pointerId);
  canvas.ondblclick = (event) => map.zoom(ZOOM_STEP, pixelOf(event));

  const onWheel = (event) => {
    event.preventDefault();
    const pixels = event.deltaY * (event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : WHEEL_LINE);
    map.zoom(2 ** (-pixels / 250), pixelOf(event));
  };
  canvas.addEventListener("wheel", onWheel, { passive: false });

  const keys = {
    ArrowLeft: (step) => map.pan(step, 0),
    ArrowRight: (step) => map.pan(-step, 0),
    ArrowUp: (step) => map.pan(0, step),
    ArrowDown: (step) => map.pan(0, -step),
    "+": () => map.zoom(ZOOM_STEP),
    "=": () => map.zoom(ZOOM_STEP),
    "-": () => map.zoom(1 / ZOOM_STEP),
    0: () => map.fit(),
    Enter: () => map.inspect(),
    Escape: () => map.deselect(),
  };
  canvas.onkeydown = (event) => {
    if (!keys[event.key] || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    keys[event.key]((event.shiftKey ? KEY_STEP / 10 : KEY_STEP) * devicePixelRatio);
  };
}
