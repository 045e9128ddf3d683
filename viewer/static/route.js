// Where the page is. It is all in the URL's fragment, so links and the back button work.

export const route = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

export const href = (place) => `#${new URLSearchParams(place)}`;

/** The link to a node or session of the run that is shown, or with no `id` to the run itself. */
export const hrefTo = (id) => href({ run: route().run, ...(id && { select: id }) });
