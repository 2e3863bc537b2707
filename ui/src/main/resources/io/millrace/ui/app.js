// Asks for the board that the address names, and keeps it on show.
import { revisionView, subjectView } from './details.js';
import { overview } from './overview.js';
import { el, href, route, utc } from './parts.js';

const POLL_MILLIS = 1000, AGES_MILLIS = 30_000;
const [main, notices, filter, slider, time, live, home, cluster] =
  ['main', '#notices', '#filter', '#slider', '#time', '#live', '#home', '#cluster'].map(name => document.querySelector(name));

let board; // What is on show, and the place that it was asked for.
let first; // When history begins.
let timer;
let turn = 0;

async function load(seen) {
  const mine = ++turn;
  const place = route();
  clearTimeout(timer);
  try {
    const response = await fetch('api/board?' + new URLSearchParams({ ...place, ...(seen && { seen }) }));
    const body = await response.text();
    if (mine !== turn) return;
    if (!response.ok) throw new Error(body);
    seen = body ? show({ ...JSON.parse(body), place }) : seen;
  } catch (error) {
    if (mine !== turn) return;
    seen = undefined;
    notices.replaceChildren(el('p.failed', {}, error instanceof TypeError ? 'millrace ui does not answer. This view may be stale.' : error.message));
    live.className = '';
  }
  main.classList.remove('loading');
  if (!route().at) timer = setTimeout(load, POLL_MILLIS, seen);
}

/** Returns the version that is now on show. */
function show(next) {
  // Drawing would undo a selection that someone is about to copy.
  if (board && !main.classList.contains('loading') && !getSelection().isCollapsed) return undefined;
  board = next;
  first = Date.parse(board.first) || first;
  history.replaceState(null, '', href({ ...board.place, at: board.at }));
  const failing = board.units.filter(unit => ['failed', 'degraded'].includes(unit.health)).length;
  document.title = `${failing ? `(${failing}) ` : ''}${board.cluster} · Millrace`;
  cluster.textContent = board.cluster;
  home.href = href({});
  live.className = board.at || board.problem ? '' : 'ready';
  live.textContent = board.at ? 'Back to live' : 'Live';
  if (main.classList.contains('loading')) {
    time.value = board.at ?? '';
    slider.value = board.at ? (1000 * (Date.parse(board.at) - first)) / (Date.now() - first) : 1000;
  }
  notices.replaceChildren(...[
    board.at && el('p.progressing', {}, `This is the state at ${utc(board.at)} UTC.`),
    board.problem && el('p.failed', {}, `${board.problem}. This view may be stale.`),
    ...board.omissions.map(omission => el('p.blocked', {}, omission)),
  ].filter(Boolean));
  draw();
  return board.version;
}

function draw() {
  const { subject, revision } = board.place;
  const scrolled = [...main.querySelectorAll('.scroll')].map(box => [box.scrollLeft, box.scrollTop]);
  filter.hidden = Boolean(subject);
  main.replaceChildren(revision && subject ? revisionView(board, subject, revision) : subject ? subjectView(board, subject) : overview(board, filter.value));
  main.querySelectorAll('.scroll').forEach((box, index) => box.scrollTo(...(scrolled[index] ?? [0, 0])));
}

function open() {
  main.classList.add('loading');
  scrollTo(0, 0);
  load();
}

const travel = at => { location.hash = href({ ...route(), at }); };
const slid = () => (slider.value < 1000 && first ? new Date(first + (slider.value / 1000) * (Date.now() - first)).toISOString() : '');

addEventListener('hashchange', open);
addEventListener('keydown', event => {
  if (event.key === '/' && event.target.tagName !== 'INPUT') {
    event.preventDefault();
    filter.focus();
  }
});
filter.addEventListener('input', () => board && draw());
slider.addEventListener('input', () => { time.value = slid(); });
slider.addEventListener('change', () => travel(slid()));
time.addEventListener('change', () => travel(time.value.trim()));
live.addEventListener('click', () => travel(''));
setInterval(() => board && getSelection().isCollapsed && draw(), AGES_MILLIS);
open();
