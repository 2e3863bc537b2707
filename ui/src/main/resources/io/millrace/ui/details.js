// The views of one subject and of one commit.
import { graph, related } from './graph.js';
import { age, badge, badges, count, duration, el, empty, images, named, revisionLink, section, short, story, subjectLink, table, utc } from './parts.js';
import { describe, problem } from './problem.js';

const STAGES = ['wait', 'apply', 'health', 'notify'];
const MAX_ROWS = 500;

export function subjectView(board, subject) {
  const { unit, diagnosis, entries } = board.page;
  const { kind, namespace, name } = named(subject);
  const title = el('h1', {}, name, el('small', {}, [namespace, kind].filter(Boolean).join(' · ')),
    diagnosis ? badges(diagnosis) : entries.length > 0 && badge('deleted'));
  const history = section('Latest events, in UTC', entries.length ? story(entries) : empty('It does not exist at this time.'));
  const card = diagnosis && (diagnosis.next.length > 0 || diagnosis.waitsFor.length > 0) && problem(diagnosis, Infinity);
  if (!unit) return el('div', {}, title, card, history);
  const linked = related(board.units, [subject]);
  return el('div', {}, title,
    card || el('p.lead', {}, unit.message, ' · ', age(unit.since, ' ago'), unit.cause && ['. Last change: ', describe(unit.cause)]),
    el('div.columns', {},
      el('div', {}, linked.length > 0 && section('Dependencies', graph(board.units, linked, subject)), history),
      el('aside', {},
        section('Applied', unit.sources.map((key, index) => el('div.row', {}, subjectLink(key), index === 0 && revisionLink(key, unit.revision)))),
        unit.decisions.length > 0 && section('Decided', unit.decisions.map(decided => el('div.held.decided', {}, decided.summary, ' · ', age(decided.time, ' ago')))),
        section(count(unit.objects.length, 'object'), unit.objects.slice(0, MAX_ROWS).map(held => el('div.held', {}, held.object, images(held.images))),
          more(unit.objects.length, MAX_ROWS, `millrace audit at now --objects -s ${subject}`)))));
}

export function revisionView(board, source, wanted) {
  if (!board.page) return empty(`The log does not say that ${source} had fetched ${short(wanted)} by this time.`);
  const { revision, rollouts, changes, changeCount } = board.page;
  const [newest, ...earlier] = revision.commits;
  return el('div', {},
    el('h1', {}, newest?.subject ?? short(wanted)),
    el('p.lead', {}, el('span.code', { title: wanted }, short(wanted)), newest && ` by ${newest.author}, committed ${utc(newest.time)} UTC. It`, ' reached ',
      subjectLink(source), newest ? ` ${duration(Math.max(0, Date.parse(revision.seen) - Date.parse(newest.time)))} later.` : ` at ${utc(revision.seen)} UTC.`),
    newest && el('p.lead.signers', {}, signers(newest)),
    earlier.length > 0 && section('Came with', earlier.map(commit => el('div.held', {}, el('span.code', {}, commit.id.slice(0, 7)), ` ${commit.subject} `, el('small', {}, commit.author)))),
    section(['Timeline from the fetch', el('span.legend', {}, STAGES.map(stage => el(`span.${stage}`, {}, stage)))], rollouts.length ? timeline(rollouts) : empty('No unit has run at this revision.'),
      more(rollouts.length, MAX_ROWS, `millrace audit trace ${wanted}`)),
    section('What it changed', changes.length ? story(changes, true) : empty('Nothing.'),
      more(changeCount, changes.length, `millrace audit log --since ${revision.seen}`)));
}

const more = (total, shown, command) => total > shown && empty(`These are the first ${shown} of ${total}. For all of them, run: ${command}`);

const signers = commit => [
  commit.authorEmail,
  commit.committer && commit.committer !== commit.author && `committed by ${commit.committer}`,
  commit.verified ? 'signature verified' : 'no verified signature',
  ...commit.trailers,
].filter(Boolean).join(' · ');

function timeline(rollouts) {
  const length = rollout => STAGES.reduce((sum, stage) => sum + (rollout[`${stage}Millis`] ?? 0), 0);
  const longest = Math.max(1, ...rollouts.map(length));
  const rank = rollout => (rollout.state === 'failed' ? 0 : rollout.changes ? 1 : rollout.state === 'unchanged' ? 3 : 2);
  const failedAt = rollout => rollout.state === 'failed' && (rollout.healthMillis === null ? 'apply' : 'health');
  return table('stages', ['Unit', 'State', 'Changes', '', 'Took'], rollouts.toSorted((a, b) => rank(a) - rank(b)).slice(0, MAX_ROWS).map(rollout => [
    subjectLink(rollout.subject),
    badge(rollout.state),
    rollout.changes || '–',
    el('div.track', {},
      el('div.bar', {}, STAGES.filter(stage => rollout[`${stage}Millis`] || stage === failedAt(rollout)).map(stage => {
        const millis = rollout[`${stage}Millis`];
        return el(`span.${stage === failedAt(rollout) ? 'failed' : stage}`, { title: `${stage}: ${duration(millis)}`, style: { width: `${(100 * millis) / longest}%` } }, el('span', {}, duration(millis)));
      })),
      rollout.message && el('small', {}, rollout.message)),
    rollout.totalMillis === null ? '–' : duration(length(rollout)),
  ]));
}
