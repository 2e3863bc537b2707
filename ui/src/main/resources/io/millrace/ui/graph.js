// The dependency graph: each unit stands to the right of all that it depends on.
import { el, href, named } from './parts.js';

const WIDTH = 172, HEIGHT = 42, GAP_X = 44, GAP_Y = 10;

/** The given units, with all that they depend on and all that depends on them. */
export function related(units, subjects) {
  const edges = units.flatMap(unit => unit.dependsOn.map(needed => [needed, unit.subject]));
  const reach = links => {
    const next = Map.groupBy(links, ([from]) => from);
    const found = new Set(subjects);
    found.forEach(subject => next.get(subject)?.forEach(([, to]) => found.add(to)));
    return [...found];
  };
  const linked = new Set(edges.flat());
  return [...new Set([...reach(edges), ...reach(edges.map(edge => edge.toReversed()))])].filter(subject => linked.has(subject));
}

export function graph(units, subjects, current) {
  const known = new Map(units.map(unit => [unit.subject, unit]));
  const shown = new Set(subjects);
  const needs = subject => (known.get(subject)?.dependsOn ?? []).filter(needed => shown.has(needed));
  const places = layOut(subjects, needs);
  const size = {
    width: `${Math.max(...[...places.values()].map(place => place.x)) + WIDTH}px`,
    height: `${Math.max(...[...places.values()].map(place => place.y)) + HEIGHT}px`,
  };
  const edges = subjects.flatMap(subject => needs(subject).map(needed =>
    edge(places.get(needed), places.get(subject), known.get(needed)?.health !== 'ready')));
  const nodes = subjects.map(subject => {
    const { x, y } = places.get(subject);
    const { name, namespace } = named(subject);
    const health = known.get(subject)?.health ?? 'missing';
    return el(`a.node.${health}${subject === current ? '.current' : ''}`,
      { 'data-key': subject, href: href({ subject }), title: subject, style: { left: `${x}px`, top: `${y}px`, width: `${WIDTH}px`, height: `${HEIGHT}px` } },
      el('b', {}, name), el('small', {}, `${health} · ${namespace}`));
  });
  return el('div.scroll.canvas', {}, el('div.graph', { style: size }, el('svg', { style: size }, edges), nodes));
}

/** Each node goes level with what it depends on, or as near below as there is room. */
function layOut(subjects, needs) {
  const depths = new Map();
  const depth = subject => {
    if (!depths.has(subject)) {
      depths.set(subject, -1); // Ends a cycle.
      depths.set(subject, Math.max(-1, ...needs(subject).map(depth)) + 1);
    }
    return depths.get(subject);
  };
  const places = new Map();
  const level = subject => Math.min(...needs(subject).map(needed => places.get(needed)?.y ?? 0), needs(subject).length ? Infinity : 0);
  for (const [column, members] of [...Map.groupBy(subjects, depth)].sort(([a], [b]) => a - b)) {
    let free = 0;
    for (const subject of members.sort((a, b) => level(a) - level(b) || a.localeCompare(b))) {
      const y = Math.max(free, level(subject));
      places.set(subject, { x: column * (WIDTH + GAP_X), y });
      free = y + HEIGHT + GAP_Y;
    }
  }
  return places;
}

function edge(from, to, holdsBack) {
  const [x1, y1, x2, y2] = [from.x + WIDTH, from.y + HEIGHT / 2, to.x - 1, to.y + HEIGHT / 2];
  const bend = GAP_X * 0.6;
  return el(holdsBack ? 'path.holding' : 'path', { d: `M${x1} ${y1}C${x1 + bend} ${y1} ${x2 - bend} ${y2} ${x2} ${y2}m-5 -4l5 4l-5 4` });
}
