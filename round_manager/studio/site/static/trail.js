// The photos that a reviewer has answered in this tab, oldest first, for going back to them.

const MOST = 200;

/** @param {number} user @returns {Visit[]} */
export const trail = (user) => JSON.parse(sessionStorage.getItem(`rounds-trail-${user}`) ?? "[]");

/** @param {number} user @param {Visit} visit */
export function remember(user, visit) {
  const visits = [...trail(user).filter((each) => each.photo !== visit.photo), visit];
  sessionStorage.setItem(`rounds-trail-${user}`, JSON.stringify(visits.slice(-MOST)));
}

export const BACK_KEYS = ["b", "arrowleft", "backspace"];
