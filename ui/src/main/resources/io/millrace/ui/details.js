// The views of one subject and of one commit.
import { graph, related } from './graph.js';
import { problem } from './overview.js';
import { age, badge, count, duration, el, empty, images, named, revisionLink, section, short, story, subjectLink, table, utc } from './parts.js';

const STAGES = ['wait', 'apply', 'health', 'notify'];
const MAX_ROWS = 500;

export function subjectView(board, subject) {
  const { unit, entries } = board.page;
  const source = board.sources.find(known => known.subject === subject);
  const { kind, namespace, name } = named(subject);
  const title = el('h1', {}, name, el('small', {}, [namespace, kind].filter(Boolean).join(' · ')),
    unit && [badge(unit.health), unit.suspended && badge('suspended')], source && badge(source.failure ? 'failed' : 'ready'));
  const history = section('Latest events, in UTC', entries.length ? story(entries) : empty('It does not exist at this time.'));
  if (!unit) return el('div', {}, title, history);
  const linked = related(board.units, [subject]);
  return el('div', {}, title,
    ['failed', 'degraded', 'blocked'].includes(unit.health) ? problem(unit, board) : el('p.lead', {}, unit.message, ' · ', age(unit.since, ' ago')),
    el('div.columns', {},
      el('div', {}, linked.length > 0 && section('Dependencies', graph(board.units, linked, subject)), history),
      el('aside', {},
        section('Applied', unit.sources.map((key, index) => el('div.row', {}, subjectLink(key), index === 0 && revisionLink(key, unit.revision)))),
        section(count(unit.objects.length, 'object'), unit.objects.slice(0, MAX_ROWS).map(held => el('div.held', {}, held.object, images(held.images)))))));
}

export function revisionView(board, source, wanted) {
  if (!board.page) return empty(`${short(wanted)} is not among the latest revisions. Go back in time, or run: millrace audit trace ${wanted}`);
  const { revision, rollouts, changes } = board.page;
  const [newest, ...earlier] = revision.commits;
  return el('div', {},
    el('h1', {}, newest?.subject ?? short(wanted)),
    el('p.lead', {}, el('span.code', { title: wanted }, short(wanted)), newest && ` by ${newest.author}, committed ${utc(newest.time)} UTC. It`, ' reached ',
      subjectLink(source), newest ? ` ${duration(Math.max(0, Date.parse(revision.seen) - Date.parse(newest.time)))} later.` : ` at ${utc(revision.seen)} UTC.`),
    earlier.length > 0 && section('Came with', earlier.map(commit => el('div.held', {}, el('span.code', {}, commit.id.slice(0, 7)), ` ${commit.subject} `, el('small', {}, commit.author)))),
    section(['Timeline from the fetch', el('span.legend', {}, STAGES.map(stage => el(`span.${stage}`, {}, stage)))], rollouts.length ? timeline(rollouts) : empty('No unit has run at this revision.')),
    section('What it changed', changes.length ? story(changes, true) : empty('Nothing.')));
}

function timeline(rollouts) {
  const length = rollout => STAGES.reduce((sum, stage) => sum + (rollout[`${stage}Millis`] ?? 0), 0);
  const longest = Math.max(1, ...rollouts.map(length));
  const rank = rollout => (rollout.state === 'failed' ? 0 : rollout.changes ? 1 : 2);
  return table(['Unit', 'State', 'Changes', '', 'Took'], rollouts.toSorted((a, b) => rank(a) - rank(b)).slice(0, MAX_ROWS).map(rollout => [
    subjectLink(rollout.subject),
    badge(rollout.state),
    rollout.changes || '–',
    el('div.track', {},
      el('div.bar', {}, STAGES.filter(stage => rollout[`${stage}Millis`]).map(stage => {
        const millis = rollout[`${stage}Millis`];
        return el(`span.${stage}`, { title: `${stage}: ${duration(millis)}`, style: { width: `${(100 * millis) / longest}%` } }, millis / longest > 0.08 && duration(millis));
      })),
      rollout.message && el('small', {}, rollout.message)),
    rollout.totalMillis === null ? '–' : duration(length(rollout)),
  ]));
}
