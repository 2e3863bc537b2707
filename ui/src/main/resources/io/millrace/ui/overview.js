// The first view: what is wrong, what it holds back, and what was last shipped.
import { graph, related } from './graph.js';
import { age, badges, el, empty, href, images, named, revisionLink, route, section, short, subjectLink, table } from './parts.js';
import { problem } from './problem.js';

const HEALTHS = ['failed', 'degraded', 'blocked', 'progressing', 'pending', 'ready'];
const STATES = [...HEALTHS, 'suspended', 'deleting', 'held'];
const MAX_ROWS = 300, MAX_PROBLEMS = 8, MAX_NODES = 150;

export function overview(board) {
  const { health, filter = '', problems: all } = route();
  const terms = filter.toLowerCase().replaceAll(/\b(state|health|is):/g, '').split(/[\s,]+/);
  const stateOf = term => STATES.find(state => state === term) ?? (term?.startsWith('fail') && 'failing'.startsWith(term) ? 'failed' : undefined);
  const states = [health, ...terms].map(stateOf).filter(Boolean);
  const words = terms.filter(term => !stateOf(term));
  const matches = (...texts) => words.every(word => texts.join(' ').toLowerCase().includes(word));
  const isInState = subject => !states.length || states.some(state => subject.health === state || subject[state === 'held' ? 'hold' : state]);
  const units = board.units
    .filter(unit => matches(unit.subject, unit.revision, unit.images, unit.waitsFor) && isInState(unit))
    .sort((a, b) => HEALTHS.indexOf(a.health) - HEALTHS.indexOf(b.health));
  const used = new Set(units.flatMap(unit => unit.sources));
  const isShown = source => used.has(source) || matches(source);
  const sources = board.sources.filter(source => isShown(source.subject) && isInState(source));
  const listed = new Set([...units, ...sources].map(subject => subject.subject));
  const problems = board.problems.filter(found => listed.has(found.subject) || found.holdsBack.some(other => listed.has(other)));
  const revisions = board.revisions.filter(known => isShown(known.source) || matches(known.revision, known.commits.map(commit => commit.subject)));
  const linked = related(board.units, units.map(unit => unit.subject));
  return el('div.columns', {},
    el('div', {},
      tallies(board.units, health),
      problems.slice(0, all ? MAX_ROWS : MAX_PROBLEMS).map(found => problem(found)),
      all ? problems.length > MAX_ROWS && empty(`And ${problems.length - MAX_ROWS} more. Use the filter to find one.`)
        : problems.length > MAX_PROBLEMS && el('p.empty', {}, el('a.more', { href: href({ health, problems: 'all' }) }, `Show ${problems.length - MAX_PROBLEMS} more`)),
      linked.length > 0 && section('Dependencies',
        linked.length > MAX_NODES ? empty(`${linked.length} units are linked. Filter them, or open one, to see the graph.`) : graph(board.units, linked)),
      section('Units', unitTable(units, board.units.length))),
    el('aside', {},
      section('Commits', revisions.length ? revisions.slice(0, 30).map(revision) : empty('There are none.')),
      sources.length > 0 && section('Sources', sources.slice(0, MAX_ROWS).map(source =>
        el('div.row', { 'data-key': source.subject }, subjectLink(source.subject), el('span', {}, badges(source)))))));
}

function tallies(units, chosen) {
  const tally = (state, number) =>
    el(`a.tally.${state === 'held' ? 'hold' : (state ?? 'all')}${number ? '' : '.zero'}${state === chosen ? '.current' : ''}`, { href: href({ health: state }) }, el('b', {}, number), state ?? 'units');
  return el('nav.tallies', {},
    tally(undefined, units.length),
    HEALTHS.map(state => [state, units.filter(unit => unit.health === state).length])
      .filter(([state, number]) => number || state !== 'pending')
      .map(([state, number]) => tally(state, number)),
    units.some(unit => unit.hold) && tally('held', units.filter(unit => unit.hold).length),
    tally('suspended', units.filter(unit => unit.suspended).length));
}

function unitTable(units, total) {
  if (!units.length) return empty(total ? 'No unit matches.' : 'There are no units.');
  return [
    table('units', ['Unit', 'Health', 'For', 'Revision', 'Images'], units.slice(0, MAX_ROWS).map(unit => [
      subjectLink(unit.subject),
      badges(unit),
      age(unit.since),
      revisionLink(unit.sources[0], unit.revision),
      [images(unit.images.slice(0, 2)), unit.images.length > 2 && el('small', {}, `and ${unit.images.length - 2} more`)].flat(),
    ])),
    units.length > MAX_ROWS && empty(`And ${units.length - MAX_ROWS} more. Use the filter to find one.`),
  ];
}

function revision({ source, revision, seen, commits, states }) {
  return el('a.commit', { 'data-key': `${source} ${revision}`, href: href({ subject: source, revision }) },
    el('b', {}, commits[0]?.subject ?? `${named(source).name} ${short(revision)}`),
    el('small', {}, el('span.code', {}, short(revision)), ` · ${commits[0]?.author ?? named(source).kind} · `, age(seen, ' ago')),
    el('div', {}, Object.entries(states).map(([state, number]) => el(`span.badge.${state}`, {}, `${number} ${state}`))));
}
