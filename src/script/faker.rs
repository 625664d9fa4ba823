//! Made-up values, for `faker`, `Math.random` and the `inputRandom…` commands.

use std::sync::{Arc, Mutex};

use fake::faker::{address, company, internet, lorem, name, phone_number};
use fake::{Dummy, Fake};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

#[rustfmt::skip]
const COLORS: [&str; 16] = [
    "black", "blue", "brown", "cyan", "gold", "green", "grey", "indigo",
    "lime", "magenta", "olive", "orange", "pink", "purple", "red", "white",
];

/// The one source of a flow's random values. The same seed gives the same values, and clones share the sequence.
#[derive(Clone)]
pub struct Faker(Arc<Mutex<Xoshiro256PlusPlus>>);

impl Faker {
    pub fn new(seed: u64) -> Self {
        Self(Arc::new(Mutex::new(Xoshiro256PlusPlus::seed_from_u64(seed))))
    }

    /// From 0 up to 1.
    pub fn fraction(&self) -> f64 {
        self.0.lock().unwrap().random()
    }

    fn make<Kind>(&self, kind: Kind) -> String
    where
        String: Dummy<Kind>,
    {
        kind.fake_with_rng(&mut *self.0.lock().unwrap())
    }

    fn pick<T: Copy>(&self, choices: &[T]) -> T {
        choices[self.0.lock().unwrap().random_range(0..choices.len())]
    }

    /// The value of a call that takes no arguments, such as `name.firstName`.
    pub fn fake(&self, call: &str) -> Option<String> {
        let word = || self.make(lorem::en::Word());
        Some(match call {
            "name.firstName" => self.make(name::en::FirstName()),
            "name.lastName" => self.make(name::en::LastName()),
            "name.name" | "name.fullName" => self.person_name(),
            "name.prefix" => self.make(name::en::Title()),
            "name.suffix" => self.make(name::en::Suffix()),
            "name.username" | "internet.username" | "credentials.username" => self.make(internet::en::Username()),
            "address.city" | "address.cityName" => self.city(),
            "address.country" | "country.name" => self.country(),
            "address.countryCode" => self.make(address::en::CountryCode()),
            "address.state" => self.make(address::en::StateName()),
            "address.stateAbbr" => self.make(address::en::StateAbbr()),
            "address.zipCode" | "address.postcode" => self.make(address::en::ZipCode()),
            "address.buildingNumber" => self.make(address::en::BuildingNumber()),
            "address.streetName" => self.make(address::en::StreetName()),
            "address.secondaryAddress" => self.make(address::en::SecondaryAddress()),
            "address.streetAddress" => {
                format!("{} {}", self.fake("address.buildingNumber")?, self.fake("address.streetName")?)
            }
            "address.fullAddress" => {
                let [street, state, zip] =
                    ["address.streetAddress", "address.stateAbbr", "address.zipCode"].map(|call| self.fake(call));
                format!("{}, {}, {} {}", street?, self.city(), state?, zip?)
            }
            "internet.emailAddress" | "internet.safeEmailAddress" => self.email(),
            "internet.password" | "credentials.password" => self.make(internet::en::Password(12..17)),
            "internet.domainName" => format!("{}.example", word()),
            "internet.url" => format!("https://{}.example/{}", word(), word()),
            "internet.ipV4Address" => self.make(internet::en::IPv4()),
            "internet.ipV6Address" => self.make(internet::en::IPv6()),
            "internet.macAddress" => self.make(internet::en::MACAddress()),
            "internet.uuid" => {
                let [a, b, c, d, e] = [8, 4, 3, 3, 12].map(|length| self.text(b"0123456789abcdef", length));
                format!("{a}-{b}-4{c}-{}{d}-{e}", self.text(b"89ab", 1))
            }
            "phoneNumber.phoneNumber" => self.make(phone_number::en::PhoneNumber()),
            "phoneNumber.cellPhone" => self.make(phone_number::en::CellNumber()),
            "company.name" => self.make(company::en::CompanyName()),
            "color.name" => self.color(),
            "lorem.word" => word(),
            "lorem.sentence" => self.make(lorem::en::Sentence(4..9)),
            _ => return None,
        })
    }

    fn text(&self, alphabet: &[u8], length: u32) -> String {
        (0..length).map(|_| char::from(self.pick(alphabet))).collect()
    }

    pub fn letters(&self, length: u32) -> String {
        self.text(b"abcdefghijklmnopqrstuvwxyz", length)
    }

    /// It does not start with 0, so it keeps its length as a number.
    pub fn digits(&self, length: u32) -> String {
        self.text(b"123456789", length.min(1)) + &self.text(b"0123456789", length.saturating_sub(1))
    }

    /// At a domain that is reserved for examples, and unlikely to repeat under another seed.
    pub fn email(&self) -> String {
        let name = self.make(name::en::FirstName()).to_lowercase().replace(|c: char| !c.is_ascii_lowercase(), "");
        format!("{name}.{}@example.com", self.letters(8))
    }

    pub fn person_name(&self) -> String {
        self.make(name::en::Name())
    }

    pub fn city(&self) -> String {
        self.make(address::en::CityName())
    }

    pub fn country(&self) -> String {
        self.make(address::en::CountryName())
    }

    pub fn color(&self) -> String {
        self.pick(&COLORS).into()
    }
}
