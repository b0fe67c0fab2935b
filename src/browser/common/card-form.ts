/**
 * What a provider's card module exports: shows the fields, and gives the function that collects them.
 * The person is shown the message of an `Error` from either.
 */
export type Mount<Settings> = (
  element: HTMLElement,
  settings: Settings,
) => Promise<() => Promise<Record<string, string>>>;
