// The first view: what is wrong, what it holds back, and what was last shipped.
import { graph, related } from './graph.js';
import { age, badge, count, el, empty, href, images, named, revisionLink, route, section, short, subjectLink, table } from './parts.js';

const HEALTHS = ['failed', 'degraded', 'blocked', 'progressing', 'pending', 'ready'];
const MAX_ROWS = 300, MAX_PROBLEMS = 8, MAX_NODES = 150;

export function overview(board, filter) {
  const { health } = route();
  const words = filter.toLowerCase().split(/\s+/);
  const matches = (...texts) => words.every(word => texts.join(' ').toLowerCase().includes(word));
  const units = board.units
    .filter(unit => matches(unit.subject, unit.revision, unit.images) && (!health || unit.health === health || (health === 'suspended' && unit.suspended)))
    .sort((a, b) => HEALTHS.indexOf(a.health) - HEALTHS.indexOf(b.health));
  const used = new Set(units.flatMap(unit => unit.sources));
  const isShown = source => used.has(source) || matches(source);
  const problems = [
    ...board.sources.filter(source => source.failure && isShown(source.subject)).map(source => ({ ...source, health: 'failed', message: source.failure })),
    ...units.filter(unit => ['failed', 'degraded'].includes(unit.health) || (unit.health === 'blocked' && unit.reason !== 'DependencyNotReady')),
  ];
  const revisions = board.revisions.filter(known => isShown(known.source) || matches(known.revision, known.commits.map(commit => commit.subject)));
  const linked = related(board.units, units.map(unit => unit.subject));
  return el('div.columns', {},
    el('div', {},
      tallies(board.units, health),
      problems.slice(0, MAX_PROBLEMS).map(unit => problem(unit, board)),
      problems.length > MAX_PROBLEMS && empty(`And ${problems.length - MAX_PROBLEMS} more.`),
      linked.length > 0 && section('Dependencies',
        linked.length > MAX_NODES ? empty(`${linked.length} units are linked. Filter them, or open one, to see the graph.`) : graph(board.units, linked)),
      section('Units', unitTable(units, board.units.length))),
    el('aside', {},
      section('Commits', revisions.length ? revisions.slice(0, 30).map(revision) : empty('There are none.')),
      board.sources.length > 0 && section('Sources', board.sources.filter(source => isShown(source.subject)).slice(0, MAX_ROWS).map(source =>
        el('div.row', {}, subjectLink(source.subject), badge(source.failure ? 'failed' : 'ready'))))));
}

function tallies(units, chosen) {
  const tally = (state, number) =>
    el(`a.tally.${state ?? 'all'}${number ? '' : '.zero'}${state === chosen ? '.current' : ''}`, { href: href({ health: state }) }, el('b', {}, number), state ?? 'units');
  return el('nav.tallies', {},
    tally(undefined, units.length),
    HEALTHS.map(state => [state, units.filter(unit => unit.health === state).length])
      .filter(([state, number]) => number || state !== 'pending')
      .map(([state, number]) => tally(state, number)),
    tally('suspended', units.filter(unit => unit.suspended).length));
}

export function problem(unit, board) {
  const commit = board.revisions.find(known => known.revision === unit.attempted && unit.sources.includes(known.source))?.commits[0];
  const waiting = board.units.filter(other => other.health === 'blocked' && other.dependsOn.includes(unit.subject));
  return el(`article.problem.${unit.health}`, {},
    el('div.row', {}, subjectLink(unit.subject), el('span', {}, el('b.reason', {}, unit.reason ?? unit.health), ' for ', age(unit.since))),
    el('pre', {}, unit.message),
    el('small', {},
      unit.attempted && ['At ', revisionLink(unit.sources[0], unit.attempted), commit && ` ${commit.subject}, by ${commit.author}`, '. '],
      waiting.length > 0 && `Holds back ${waiting.length > 3 ? count(waiting.length, 'unit') : waiting.map(other => named(other.subject).name).join(', ')}.`));
}

function unitTable(units, total) {
  if (!units.length) return empty(total ? 'No unit matches.' : 'There are no units.');
  return [
    table(['Unit', 'Health', 'For', 'Revision', 'Images'], units.slice(0, MAX_ROWS).map(unit => [
      subjectLink(unit.subject),
      [badge(unit.health), unit.suspended && badge('suspended')],
      age(unit.since),
      revisionLink(unit.sources[0], unit.revision),
      [images(unit.images.slice(0, 2)), unit.images.length > 2 && el('small', {}, `and ${unit.images.length - 2} more`)].flat(),
    ])),
    units.length > MAX_ROWS && empty(`And ${units.length - MAX_ROWS} more. Use the filter to find one.`),
  ];
}

function revision({ source, revision, seen, commits, states }) {
  return el('a.commit', { href: href({ subject: source, revision }) },
    el('b', {}, commits[0]?.subject ?? `${named(source).name} ${short(revision)}`),
    el('small', {}, el('span.code', {}, short(revision)), ` · ${commits[0]?.author ?? named(source).kind} · `, age(seen, ' ago')),
    el('div', {}, Object.entries(states).map(([state, number]) => el(`span.badge.${state}`, {}, `${number} ${state}`))));
}
