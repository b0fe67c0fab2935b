import { onAction } from '../common/actions.ts';
import { reloadOnChange } from '../common/follow.ts';
import { signAt, type Onward } from '../common/passkey.ts';
import { post } from '../common/post.ts';
import { chosenFile } from './chosen-file.ts';

const POLL_MS = 1000;

// One press uploads the file, which the server reads through, and then signs for exactly those bytes.
onAction('import', async (button) => {
  const [{ form }, file] = [button, await chosenFile(button)];
  if (!form || !file) return undefined;

  const activity = form.querySelector('[aria-live]');
  activity?.replaceChildren('Uploading and checking the file…');
  try {
    const address = `${form.action}?${new URLSearchParams({ name: file.name }).toString()}`;
    const answer = await post<Onward | { action: object }>(address, file);
    if ('next' in answer) return answer;
    activity?.replaceChildren('The file is readable. Sign to import it.');
    return await signAt('/console/actions', answer);
  } finally {
    activity?.replaceChildren();
  }
});

/** A download leaves the page as it was, which would go on saying that nobody has the file. */
function followDownload(link: HTMLAnchorElement): void {
  let isStarted = false;
  link.addEventListener('click', (event) => {
    if (isStarted && event.detail > 1) return event.preventDefault();
    if (!isStarted) reloadOnChange(link.dataset.status ?? '', link.dataset.shows, { isUrgent: true });
    isStarted = true;
  });
}

function followImport(bar: HTMLProgressElement): void {
  async function hasEnded(): Promise<boolean> {
    const response = await fetch(bar.dataset.status ?? '', { headers: { accept: 'application/json' } });
    if (!response.ok) return response.status === 401;
    const status = (await response.json()) as { progress: number; hasEnded: boolean };
    bar.value = status.progress;
    document.querySelector('#entries-read')?.replaceChildren(String(status.progress));
    return status.hasEnded;
  }
  async function ask(): Promise<void> {
    if (await hasEnded().catch(() => false)) location.reload();
    else setTimeout(() => void ask(), POLL_MS);
  }
  void ask();
}

document.querySelectorAll<HTMLAnchorElement>('a[data-status]').forEach(followDownload);
document.querySelectorAll<HTMLProgressElement>('progress[data-status]').forEach(followImport);
