//! Made-up values, for `faker` and the `inputRandom…` commands.

use fake::Fake;
use fake::faker::{address, company, internet, lorem, name, phone_number};

#[rustfmt::skip]
const COLORS: [&str; 16] = [
    "black", "blue", "brown", "cyan", "gold", "green", "grey", "indigo",
    "lime", "magenta", "olive", "orange", "pink", "purple", "red", "white",
];

/// The value of a call that takes no arguments, such as `name.firstName`.
pub fn fake(call: &str) -> Option<String> {
    let word = || lorem::en::Word().fake::<String>();
    Some(match call {
        "name.firstName" => name::en::FirstName().fake(),
        "name.lastName" => name::en::LastName().fake(),
        "name.name" | "name.fullName" => person_name(),
        "name.prefix" => name::en::Title().fake(),
        "name.suffix" => name::en::Suffix().fake(),
        "name.username" | "internet.username" | "credentials.username" => internet::en::Username().fake(),
        "address.city" | "address.cityName" => city(),
        "address.country" | "country.name" => country(),
        "address.countryCode" => address::en::CountryCode().fake(),
        "address.state" => address::en::StateName().fake(),
        "address.stateAbbr" => address::en::StateAbbr().fake(),
        "address.zipCode" | "address.postcode" => address::en::ZipCode().fake(),
        "address.buildingNumber" => address::en::BuildingNumber().fake(),
        "address.streetName" => address::en::StreetName().fake(),
        "address.secondaryAddress" => address::en::SecondaryAddress().fake(),
        "address.streetAddress" => format!("{} {}", fake("address.buildingNumber")?, fake("address.streetName")?),
        "address.fullAddress" => {
            let [street, state, zip] = ["address.streetAddress", "address.stateAbbr", "address.zipCode"].map(fake);
            format!("{}, {}, {} {}", street?, city(), state?, zip?)
        }
        "internet.emailAddress" | "internet.safeEmailAddress" => email(),
        "internet.password" | "credentials.password" => internet::en::Password(12..17).fake(),
        "internet.domainName" => format!("{}.example", word()),
        "internet.url" => format!("https://{}.example/{}", word(), word()),
        "internet.ipV4Address" => internet::en::IPv4().fake(),
        "internet.ipV6Address" => internet::en::IPv6().fake(),
        "internet.macAddress" => internet::en::MACAddress().fake(),
        "internet.uuid" => {
            let [a, b, c, d, e] = [8, 4, 3, 3, 12].map(|length| random_text(b"0123456789abcdef", length));
            format!("{a}-{b}-4{c}-{}{d}-{e}", random_text(b"89ab", 1))
        }
        "phoneNumber.phoneNumber" => phone_number::en::PhoneNumber().fake(),
        "phoneNumber.cellPhone" => phone_number::en::CellNumber().fake(),
        "company.name" => company::en::CompanyName().fake(),
        "color.name" => color(),
        "lorem.word" => word(),
        "lorem.sentence" => lorem::en::Sentence(4..9).fake(),
        _ => return None,
    })
}

fn random_text(alphabet: &[u8], length: u32) -> String {
    (0..length).map(|_| char::from(alphabet[rand::random_range(0..alphabet.len())])).collect()
}

pub fn letters(length: u32) -> String {
    random_text(b"abcdefghijklmnopqrstuvwxyz", length)
}

/// It does not start with 0, so it keeps its length as a number.
pub fn digits(length: u32) -> String {
    random_text(b"123456789", length.min(1)) + &random_text(b"0123456789", length.saturating_sub(1))
}

/// At a domain that is reserved for examples, and unlikely ever to repeat.
pub fn email() -> String {
    let name = name::en::FirstName().fake::<String>().to_lowercase().replace(|c: char| !c.is_ascii_lowercase(), "");
    format!("{name}.{}@example.com", letters(8))
}

pub fn person_name() -> String {
    name::en::Name().fake()
}

pub fn city() -> String {
    address::en::CityName().fake()
}

pub fn country() -> String {
    address::en::CountryName().fake()
}

pub fn color() -> String {
    COLORS[rand::random_range(0..COLORS.len())].into()
}
