interface Refusal {
  code: string;
  message: string;
  remedy: string;
  next?: string;
}

/** The server's "no", in words for the person. */
export class Refused extends Error {
  readonly code: string;
  /** The page that will say so, where it has to be loaded anew. */
  readonly next: string | undefined;

  constructor({ code, message, remedy, next }: Refusal) {
    super(`${message} ${remedy}`);
    this.code = code;
    this.next = next;
  }
}

export async function post<Answer>(path: string, body: object = {}): Promise<Answer> {
  const csrfToken = document.querySelector<HTMLMetaElement>('meta[name=csrf-token]')?.content ?? '';
  const [type, content] =
    body instanceof Blob ? ['application/octet-stream', body] : ['application/json', JSON.stringify(body)];
  const response = await fetch(path, {
    method: 'POST',
    headers: { accept: 'application/json', 'content-type': type, 'csrf-token': csrfToken },
    body: content,
  });
  const answer = await response.json();
  if (response.ok) return answer as Answer;
  // A proxy's error says nothing of what the server did, so it counts as no answer, as when `fetch` fails.
  throw 'remedy' in answer ? new Refused(answer) : new TypeError('The answer is not the server’s');
}
