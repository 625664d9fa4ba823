import flatpickr from 'flatpickr';
import 'flatpickr/dist/flatpickr.css';

const common = {
  now: '2027-03-01',
  onChange: (_, text) => (document.querySelector('output').value = `Chosen ${text}`),
};

flatpickr('#visit', { ...common, defaultDate: '2027-03-10', disable: [(day) => day.getDay() === 0] });
flatpickr('#stay', { ...common, mode: 'range' });
flatpickr('#alarm', { ...common, enableTime: true, noCalendar: true, time_24hr: true, defaultDate: '07:30' });
