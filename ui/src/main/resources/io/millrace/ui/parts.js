// The pieces that every view is made of. Text only ever becomes a text node, never markup.

const SVG_TAGS = ['svg', 'path', 'g'];

/** Makes an element. `spec` is a tag, followed by its classes with a dot before each. */
export function el(spec, attributes, ...children) {
  const [tag, ...classes] = spec.split('.');
  const node = SVG_TAGS.includes(tag) ? document.createElementNS('http://www.w3.org/2000/svg', tag) : document.createElement(tag);
  node.classList.add(...classes);
  const { style = {}, ...rest } = attributes ?? {};
  Object.assign(node.style, style);
  Object.entries(rest).forEach(([name, value]) => node.setAttribute(name, value));
  node.append(...children.flat(2).filter(child => child || child === 0));
  return node;
}

export const route = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

/** A link to another view, at the same time and with the same filter. */
export function href(place) {
  const entries = Object.entries({ at: route().at, filter: route().filter, ...place }).filter(([, value]) => value);
  return '#' + new URLSearchParams(entries);
}

export function named(subject) {
  const [kind, namespace, name = namespace] = subject.split('/');
  return { kind, namespace, name };
}

export function subjectLink(subject) {
  const { kind, namespace, name } = named(subject);
  return el('a.subject', { href: href({ subject }), title: subject }, el('b', {}, name), el('small', {}, [namespace, kind].filter(Boolean).join(' · ')));
}

export const short = revision => revision.replace(/@?sha\d+:([0-9a-f]{7})[0-9a-f]+$/, ' $1').trim();

export const revisionLink = (source, revision) =>
  revision ? el('a.code', { href: href({ subject: source, revision }), title: revision }, short(revision)) : '–';

export const badge = state => el(`span.badge.${state}`, {}, state);

const HOLDS = { Pinned: 'pinned', RolledBack: 'rolled back' };

const holdBadge = hold => el('span.badge.hold', { title: hold.message }, HOLDS[hold.reason] ?? 'held');

export const badges = subject => [badge(subject.health), subject.hold && holdBadge(subject.hold), subject.suspended && badge('suspended'), subject.deleting && badge('deleting')];

export const count = (number, noun) => `${number} ${noun}${number === 1 ? '' : 's'}`;

export function duration(millis) {
  if (millis < 1000) return `${millis}ms`;
  const seconds = Math.floor(millis / 1000);
  if (seconds < 60) return `${seconds < 10 ? (millis / 1000).toFixed(1) : seconds}s`;
  const [size, unit, small, smallUnit] = [[86400, 'd', 3600, 'h'], [3600, 'h', 60, 'm'], [60, 'm', 1, 's']].find(([least]) => seconds >= least);
  const rest = Math.floor((seconds % size) / small);
  return Math.floor(seconds / size) + unit + (rest ? ` ${rest}${smallUnit}` : '');
}

export const utc = time => new Date(time).toISOString().slice(0, 19).replace('T', ' ');

/** How long before the time on show. */
export function age(time, suffix = '') {
  const millis = (Date.parse(route().at) || Date.now()) - Date.parse(time);
  const text = millis < 60_000 ? '<1m' : duration(millis < 3_600_000 ? millis - (millis % 60_000) : millis);
  return el('time', { datetime: time, title: `${utc(time)} UTC` }, text + suffix);
}

export const section = (title, ...content) => el('section', { 'data-key': [title].flat()[0].replace(/[0-9]+ |s$/g, '') }, el('h2', {}, title), ...content);

export const empty = text => el('p.empty', {}, text);

/** Each row begins with a link, by which it is known. */
export const table = (name, headings, rows) =>
  el('div.scroll', {}, el(`table.${name}`, {},
    el('thead', {}, el('tr', {}, headings.map(heading => el('th', {}, heading)))),
    el('tbody', {}, rows.map(cells => el('tr', { 'data-key': cells[0].title }, cells.map(cell => el('td', {}, cell)))))));

export const images = list => list.map(image => el('div.code.image', { title: image }, image.replace(/^.*\//, '').replace(/(@sha256:.{7}).*/, '$1')));

/** The lines of a story, each with its field diff. */
export const story = (entries, withSubject) =>
  el('ol.story', {}, entries.map(entry => el(`li.${entry.tone}`, { 'data-key': entry.id },
    el('a.when', { href: href({ subject: entry.subject, at: entry.time }), title: 'Show the state at this time' }, utc(entry.time)),
    el('div', {},
      el('div.said', {}, el('span.type', {}, withSubject ? named(entry.subject).name : label(entry.type)), entry.summary),
      entry.fields.map(diff),
      entry.more && el('small', {}, 'More fields changed. millrace audit blame lists the first 100.')))));

const LABELS = { ObjectChanged: 'object', RunFinished: 'run', RunBlocked: 'blocked', ReadinessChanged: 'health', UnitChanged: 'spec', UnitWarned: 'warning', PruneApproved: 'approval', ChangeDecided: 'decision' };

const label = type => LABELS[type] ?? (type.startsWith('Deliver') ? 'alert' : 'source');

const diff = field =>
  el('div.diff', {},
    el('div.path', {}, field.path, field.manager && el('small', {}, ` last set by ${field.manager}`)),
    field.before !== null && el('del', {}, field.before),
    field.after !== null && el('ins', {}, field.after));
