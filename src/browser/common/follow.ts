import { isBusy } from './actions.ts';

/**
 * Loads the page anew once the server says that it would show something else. An urgent page has promised to update
 * itself, so it asks more often, and signs the person in again if it must.
 */
export function reloadOnChange(
  statusUrl: string,
  shown: string | undefined,
  { isUrgent }: { isUrgent: boolean },
): void {
  async function hasChanged(): Promise<boolean> {
    if (document.hidden || isBusy()) return false;
    const response = await fetch(statusUrl, { headers: { accept: 'application/json' } });
    if (!response.ok) return isUrgent && response.status === 401;
    return ((await response.json()) as { shows: string }).shows !== shown && !isBusy();
  }

  async function ask(): Promise<void> {
    if (await hasChanged().catch(() => false)) location.reload();
    else askSoon();
  }

  const askSoon = (): void => void setTimeout(() => void ask(), isUrgent ? 1000 : 3000);
  askSoon();
}
