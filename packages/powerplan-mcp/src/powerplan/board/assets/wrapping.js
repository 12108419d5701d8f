// Winding a long, thin layout back and forth in bands, so that it fills its frame.

const BAND_GAP = 24;
const TURN = 30;

/** `room` is `{width, height}` along and across the flow. Gives the part as it fits best. */
function wound(part, shape, room) {
  const slots = [...new Set([...part.boxes, ...part.routes.flatMap((route) => route.slots)])];
  const columns = [...groupBy(slots, (slot) => slot.column)].sort(([a], [b]) => a - b).map(([, each]) => each);
  const pitch = shape.length + shape.leastGap;
  const fit = ({ width, height }) => Math.min(1, room.width / width, room.height / height);
  let best = part;
  for (let count = columns.length - 1; count >= 2; count--) {
    const bands = bandsOf(columns, count);
    const height = bands.reduce((sum, band) => sum + band.bottom - band.top + BAND_GAP, -BAND_GAP);
    const way = { width: count * pitch - shape.leastGap + 2 * TURN, height, bands, count };
    if (fit(way) > fit(best)) best = way;
  }
  let offset = 0;
  for (const [nth, band] of (best.bands ?? []).entries()) {
    const isBackwards = nth % 2 === 1;
    for (const [place, column] of band.columns.entries()) {
      const x = TURN + pitch * (isBackwards ? best.count - 1 - place : place);
      for (const slot of column) Object.assign(slot, { x, y: slot.y - band.top + offset, isBackwards });
    }
    offset += band.bottom - band.top + BAND_GAP;
  }
  return { ...part, width: best.width, height: best.height };
}

function bandsOf(columns, count) {
  return Array.from({ length: Math.ceil(columns.length / count) }, (_, nth) => {
    const own = columns.slice(nth * count, (nth + 1) * count);
    const edges = own.flat().flatMap((slot) => [slot.y - slot.height / 2, slot.y + slot.height / 2]);
    return { columns: own, top: Math.min(...edges), bottom: Math.max(...edges) };
  });
}
