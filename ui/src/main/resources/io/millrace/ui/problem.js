// The card of a source or a unit that needs a person: what is wrong, who is behind it, and what to run next.
import { age, count, el, named, subjectLink } from './parts.js';

const MAX_NAMED = 8, MAX_COMMITS = 3;

export function problem(found, most = MAX_NAMED) {
  const { cause, brokenBy, holdsBack, waitsFor, hold } = found;
  // Its health speaks of what ran before, so where that is fine the hold is the news.
  const isOnlyHeld = hold && !found.suspended && ['ready', 'pending'].includes(found.health);
  const news = isOnlyHeld ? { ...hold, since: hold.time } : found;
  const isSource = !/^(Kustomization|HelmRelease|Bundle)\//.test(found.subject);
  const names = holdsBack.slice(0, most).map(other => named(other).name).join(', ');
  const line = (name, ...content) => el(`p.${name}`, {}, ...content);
  return el(`article.problem.${isOnlyHeld ? 'hold' : found.health === 'ready' ? 'suspended' : found.health}`, { 'data-key': found.subject },
    el('div.row', {}, subjectLink(found.subject),
      el('span', {}, el('b.reason', {}, found.deleting && found.reason === 'PruneHeld' ? 'Deletion held' : news.reason || 'Suspended'), ' for ', age(news.since))),
    found.deleting && line('deleting', 'It has been deleted, and has not let go of its objects yet.'),
    news.message && el('pre', {}, news.message),
    hold && !isOnlyHeld && el('pre', {}, hold.message),
    hold?.person && line('decided', `It was ${hold.summary}`),
    waitsFor.length > 0 && line('waits', `Waits for ${waitsFor.join(', which waits for ')}.`),
    cause && !isOnlyHeld && line('cause', found.wasHealthy ? 'It was healthy after its last change: ' : 'Caused by ', describe(cause),
      cause.via.length > 0 && `, through ${cause.via.map(other => named(other).name).join(' and ')}`, '.'),
    brokenBy && line('first', 'It first failed after ', describe(brokenBy), '.'),
    holdsBack.length > 0 && line('holds', `${isSource ? 'Affects' : 'Holds back'} `,
      holdsBack.length > most ? `${count(holdsBack.length, 'unit')}: ${names}, and others.` : `${names}.`),
    found.next.map(step => el('div.next', {}, el('small', {}, step.purpose), el('code', {}, step.command))));
}

export function describe({ commits, others, truncated }) {
  const parts = [
    ...commits.slice(0, MAX_COMMITS).map(commit => [el('span.code', {}, commit.id.slice(0, 7)), ` ${commit.subject}, by `, el('b', { title: commit.authorEmail }, commit.author)]),
    commits.length > MAX_COMMITS && count(commits.length - MAX_COMMITS, 'more commit'),
    ...others,
    truncated && commits.length > 0 && 'perhaps other commits',
  ];
  return el('span', {}, parts.filter(Boolean).map((part, index) => [index > 0 && '; ', part].flat()));
}
