import './utilities.css';

document.querySelector('#collapse').addEventListener('click', () => document.querySelector('section').classList.toggle('w-64'));
document.querySelector('form').addEventListener('submit', (event) => {
  event.preventDefault();
  document.querySelector('output').value = 'Subscribed';
});
