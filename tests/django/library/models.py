from django.core.validators import MinValueValidator
from django.db import models


class Named(models.Model):
    name = models.CharField(max_length=80, unique=True)

    class Meta:
        abstract = True
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name


class Author(Named):
    born = models.DateField(null=True, blank=True)


class Publisher(Named):
    pass


class Genre(Named):
    pass


class Book(models.Model):
    title = models.CharField(max_length=80)
    slug = models.SlugField(unique=True)
    author = models.ForeignKey(Author, models.CASCADE)
    publisher = models.ForeignKey(Publisher, models.PROTECT, null=True, blank=True)
    status = models.CharField(max_length=9, choices={"draft": "Draft", "published": "Published"}, default="draft")
    price = models.DecimalField(max_digits=6, decimal_places=2, default=10, validators=[MinValueValidator(0)])
    in_stock = models.BooleanField(default=True)
    released = models.DateTimeField(null=True, blank=True)
    genres = models.ManyToManyField(Genre, blank=True)
    summary = models.TextField(blank=True)
    sample = models.FileField(blank=True)

    class Meta:
        ordering = ["title"]

    def __str__(self) -> str:
        return self.title


class Chapter(models.Model):
    book = models.ForeignKey(Book, models.CASCADE)
    heading = models.CharField(max_length=80)
    pages = models.PositiveIntegerField()

    def __str__(self) -> str:
        return self.heading
