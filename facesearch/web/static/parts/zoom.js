// Zooms and pans a picture by wheel, pinch, drag, double click and key. Stages can share a zoom.

import { h, useRef, useState } from "../vendor/preact.js";
import { Button, Picture } from "./controls.js";
import { pictureUrl } from "../core/api.js";

const MOST = 16;
const STEP = 1.6;
const WHEEL_PIXELS_TO_DOUBLE = 300;
const SWIPE_PIXELS = 60;
const KEY_PAN = 0.15; // of the stage
const SIDES = { fitted: 2048, zoomed: 8192 }; // pixels

/** The shift is in fractions of the stage, from its centre. */
const FITTED = { scale: 1, x: 0, y: 0 };

/** @param {unknown} subject The zoom starts again when this changes. */
export function useZoom(subject) {
  const [state, setState] = useState({ ...FITTED, subject });
  const view = state.subject === subject ? state : FITTED;
  /** Zoom about a point, and then shift. @param {number} factor */
  function change(factor, about = { x: 0, y: 0 }, shift = { x: 0, y: 0 }) {
    setState((last) => {
      const before = last.subject === subject ? last : FITTED;
      const scale = Math.min(MOST, Math.max(1, before.scale * factor));
      const limit = (scale - 1) / 2;
      /** @param {"x" | "y"} axis */
      const moved = (axis) => {
        const to =
          about[axis] + ((before[axis] - about[axis]) * scale) / before.scale + shift[axis];
        return Math.min(limit, Math.max(-limit, to));
      };
      return { scale, x: moved("x"), y: moved("y"), subject };
    });
  }
  const isZoomed = view.scale > 1.001;
  /** @param {number} x @param {number} y */
  const pan = (x, y) => () => change(1, undefined, { x: x * KEY_PAN, y: y * KEY_PAN });
  const panKeys = {
    ArrowLeft: pan(1, 0),
    ArrowRight: pan(-1, 0),
    ArrowUp: pan(0, 1),
    ArrowDown: pan(0, -1),
  };
  const keys = {
    "+": () => change(STEP),
    "=": () => change(STEP),
    "-": () => change(1 / STEP),
    0: () => change(0),
    ...(isZoomed && panKeys),
  };
  return { ...view, isZoomed, change, keys };
}

/** @typedef {ReturnType<typeof useZoom>} Zoom */

/** @param {{zoom: Zoom}} props */
export const ZoomButtons = ({ zoom }) => [
  h(Button, {
    label: "Zoom out",
    icon: "minus",
    kind: "round",
    repeats: true,
    disabled: !zoom.isZoomed,
    run: zoom.keys["-"],
  }),
  h(Button, { label: "Zoom in", icon: "plus", kind: "round", repeats: true, run: zoom.keys["+"] }),
];

/**
 * A photo, fitted to the space that it is given. Its children lie over it.
 * @param {object} props
 * @param {Zoom} props.zoom
 * @param {number} props.photo
 * @param {number | null} [props.time]
 * @param {number} props.ratio Of its width to its height.
 * @param {string} props.alt
 * @param {(step: 1 | -1) => void} [props.onSwipe]
 * @param {Children} [props.children]
 */
export function Stage({ zoom, photo, time, ratio, alt, onSwipe, children }) {
  const stage = useRef(/** @type {HTMLDivElement | null} */ (null));
  const pointers = useRef(/** @type {Map<number, PointerEvent>} */ (new Map())).current;
  const swipeStart = useRef(/** @type {PointerEvent | null} */ (null));
  /** @param {MouseEvent} event */
  function pointOf({ clientX, clientY }) {
    const { left, top, width, height } = stage.current?.getBoundingClientRect() ?? new DOMRect();
    return { x: (clientX - left) / width - 0.5, y: (clientY - top) / height - 0.5 };
  }
  /** @param {MouseEvent} a @param {MouseEvent} b */
  const distance = (a, b) => Math.hypot(a.clientX - b.clientX, a.clientY - b.clientY) || 1;

  /** @param {PointerEvent} event */
  function onPointerDown(event) {
    if (event.button) return;
    stage.current?.setPointerCapture(event.pointerId);
    pointers.set(event.pointerId, event);
    swipeStart.current = pointers.size === 1 && !zoom.isZoomed ? event : null;
  }
  /** @param {PointerEvent} event */
  function onPointerMove(event) {
    const last = pointers.get(event.pointerId);
    if (!last) return;
    const other = [...pointers.values()].find((one) => one !== last);
    const [from, to] = [pointOf(last), pointOf(event)];
    if (other) zoom.change(distance(event, other) / distance(last, other), pointOf(other));
    else zoom.change(1, to, { x: to.x - from.x, y: to.y - from.y });
    pointers.set(event.pointerId, event);
  }
  /** @param {PointerEvent} event */
  function onPointerUp(event) {
    const start = swipeStart.current ?? event;
    const [across, down] = [event.clientX - start.clientX, event.clientY - start.clientY];
    if (Math.abs(across) > Math.max(SWIPE_PIXELS, Math.abs(down))) onSwipe?.(across < 0 ? 1 : -1);
    swipeStart.current = null;
  }
  /** @param {WheelEvent} event */
  function onWheel(event) {
    event.preventDefault();
    zoom.change(2 ** (-event.deltaY / WHEEL_PIXELS_TO_DOUBLE), pointOf(event));
  }

  const transform = `translate(${100 * zoom.x}%, ${100 * zoom.y}%) scale(${zoom.scale})`;
  return h(
    "div",
    {
      ref: stage,
      class: zoom.isZoomed ? "stage zoomed" : "stage",
      onPointerDown,
      onPointerMove,
      onPointerUp,
      onLostPointerCapture: (event) => pointers.delete(event.pointerId),
      onWheel,
      onDblClick: (event) => zoom.change(zoom.isZoomed ? 0 : STEP ** 2, pointOf(event)),
    },
    h(
      "div",
      {
        class: "layer",
        style: { transform, "--ratio": String(ratio), "--scale": String(zoom.scale) },
      },
      h(
        "div",
        { key: photo, class: "frame" },
        h(Picture, { src: pictureUrl(photo, SIDES.fitted, time), alt }),
        zoom.isZoomed && h(Picture, { src: pictureUrl(photo, SIDES.zoomed, time) }),
        children,
      ),
    ),
  );
}
