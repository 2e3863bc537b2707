// Asks for the board that the address names, and keeps it on show.
import { revisionView, subjectView } from './details.js';
import { overview } from './overview.js';
import { el, href, route, utc } from './parts.js';
import { patchChildren } from './patch.js';

const POLL_MILLIS = 1000, LATE_MILLIS = 4000, GIVE_UP_MILLIS = 30_000;

const [main, notices, filter, slider, time, live, home, cluster] =
  ['main', '#notices', '#filter', '#slider', '#time', '#live', '#home', '#cluster'].map(name => document.querySelector(name));

let board; // What is on show, and the place that it was asked for.
let answer = {}; // The server's last word: when it came, and why the board may be stale.
let asked = Date.now();
let timer;
let turn = 0;

async function load(seen) {
  const mine = ++turn;
  const { subject, revision, at } = route();
  clearTimeout(timer);
  asked = Date.now();
  try {
    const query = Object.entries({ subject, revision, at, seen }).filter(([, value]) => value);
    const response = await fetch('api/board?' + new URLSearchParams(query), { signal: AbortSignal.timeout(GIVE_UP_MILLIS) });
    const body = await response.text();
    if (mine !== turn) return;
    const { board: next, ...rest } = response.ok ? JSON.parse(body) : { refusal: body };
    answer = { ...rest, time: Date.now() };
    if (next) show({ ...next, subject, revision });
    seen = next?.version ?? seen;
  } catch {
    if (mine !== turn) return;
    answer = { silent: true };
  }
  asked = undefined;
  main.classList.toggle('loading', !seen && !answer.refusal && !answer.silent);
  drawState();
  if (!seen || answer.problem || answer.silent || !(route().at || answer.archive)) timer = setTimeout(load, POLL_MILLIS, seen);
}

function show(next) {
  board = next;
  history.replaceState(null, '', href({ ...route(), at: board.at }));
  document.title = `${board.problems.length ? `(${board.problems.length}) ` : ''}${board.cluster} · Millrace`;
  cluster.textContent = board.cluster;
  if (main.classList.contains('loading')) {
    time.value = board.at ? utc(board.at) : '';
    slider.value = board.at ? (1000 * (Date.parse(board.at) - first())) / (last() - first()) : 1000;
  }
  draw();
}

/** It is live only while fresh answers keep coming. */
function drawState() {
  const silent = answer.silent || Date.now() - asked > LATE_MILLIS;
  const past = Boolean(route().at);
  const fresh = board && !past && !silent && !answer.problem && !answer.refusal && Date.now() - answer.time < LATE_MILLIS + POLL_MILLIS;
  live.className = fresh && !answer.archive ? 'ready' : '';
  patchChildren(live, [new Text(past ? 'Back to live' : answer.archive ? 'Archive' : fresh ? 'Live' : 'Not live')]);
  const early = board?.at && board.at < board.first;
  patchChildren(notices, [
    answer.refusal && el('p.failed', {}, answer.refusal),
    silent && el('p.failed', {}, 'millrace ui does not answer. This view may be stale.'),
    answer.problem && el('p.blocked', {}, `${answer.problem}. This view may be stale.`),
    board?.at && el('p.progressing', {}, early
      ? `The log begins at ${utc(board.first)} UTC, so nothing is known of ${utc(board.at)} UTC.`
      : `This is the state at ${utc(board.at)} UTC.`),
    ...(board?.omissions ?? []).map(omission => el('p.blocked', {}, omission)),
  ].filter(Boolean));
}

function draw() {
  const { subject, revision } = board;
  home.href = href({});
  filter.hidden = Boolean(subject);
  const view = revision && subject ? revisionView(board, subject, revision) : subject ? subjectView(board, subject) : overview(board);
  view.dataset.key = `${subject} ${revision}`;
  patchChildren(main, [view]);
}

function open() {
  const { subject, revision, filter: words = '' } = route();
  if (subject !== board?.subject || revision !== board?.revision) scrollTo(0, 0);
  filter.value = words;
  main.classList.add('loading');
  load();
}

const first = () => Date.parse(board.first);
const last = () => (answer.archive ? Date.parse(board.last) : Date.now());
const travel = at => { location.hash = href({ ...route(), at }); };
const slid = () => (slider.value < 1000 && board?.first ? new Date(first() + (slider.value / 1000) * (last() - first())).toISOString() : '');

addEventListener('hashchange', open);
addEventListener('keydown', event => {
  if (event.key === '/' && event.target.tagName !== 'INPUT') {
    event.preventDefault();
    filter.focus();
  }
});
filter.addEventListener('input', () => {
  history.replaceState(null, '', href({ ...route(), filter: filter.value }));
  if (board) draw();
});
slider.addEventListener('input', () => { time.value = slid() && utc(slid()); });
slider.addEventListener('change', () => travel(slid()));
time.addEventListener('change', () => travel(time.value.trim()));
live.addEventListener('click', () => travel(''));
setInterval(drawState, POLL_MILLIS);
setInterval(() => board && draw(), 30 * POLL_MILLIS);
open();
